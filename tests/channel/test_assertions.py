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


@pytest.mark.parametrize(
    ("name", "message", "frame"),
    [
        ("size", r"BuiltinAttributes\.cpp:\d+: .* Assertion `", "mlir::DenseIntOrFPElementsAttr::getRaw"),
        ("erase", "operation destroyed but still has uses", "mlir::Operation::~Operation"),
        ("cast", r"Assertion `.*cast<Ty>\(\) argument of incompatible type", "makeMistake"),
    ],
)
def test_a_mistake_stops_with_a_named_stack(developer, mistakes, name, message, frame):
    done = run(mistakes, name, env={"PATH": developer.prefix / "bin"}, check=False)
    assert done.returncode == -signal.SIGABRT
    assert re.search(message, done.stderr), done.stderr
    frames = "\n".join(re.findall(r"^ *#\d+ 0x\w+ (.*)", done.stderr, re.MULTILINE))
    assert frame in frames, done.stderr
    assert "makeMistake" in frames, done.stderr
