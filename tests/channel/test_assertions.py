"""A mistake in C++ stops where it is made. The package mlir-assertions tests Python and the options itself."""

import re
import signal

import pytest

from support import ASSERTIONS_ONLY, PROGRAMS, run

pytestmark = ASSERTIONS_ONLY


@pytest.fixture(scope="module")
def mistakes(developer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    developer.shell(
        f"""cmake -S '{PROGRAMS}/mistakes' -B . -G Ninja -DCMAKE_BUILD_TYPE=Release
        ninja""",
        cwd=folder,
    )
    return folder / "mistakes"


def stack(developer, mistakes, name, **variables):
    done = run(mistakes, name, env={"PATH": developer.prefix / "bin", **variables}, check=False)
    assert done.returncode == -signal.SIGABRT
    return done.stderr, "\n".join(re.findall(r"^ *#\d+ 0x\w+ (.*)", done.stderr, re.MULTILINE))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("size", r"BuiltinAttributes\.cpp:\d+: .*DenseIntOrFPElementsAttr::getRaw.* Assertion `"),
        ("erase", r"(?s)operation destroyed but still has uses.*#\d+ 0x\w+ mlir::Operation::~Operation"),
        ("cast", r"Assertion `.*cast<Ty>\(\) argument of incompatible type"),
    ],
)
def test_a_mistake_stops_with_a_named_stack(developer, mistakes, name, message):
    said, frames = stack(developer, mistakes, name)
    assert re.search(message, said), said
    assert "makeMistake" in frames, said


def test_the_manuals_option_names_a_frame_that_ends_in_its_assertion(developer, mistakes):
    said, frames = stack(developer, mistakes, "size", LLVM_SYMBOLIZER_OPTS="--adjust-vma=1")
    assert "mlir::DenseIntOrFPElementsAttr::getRaw" in frames, said
