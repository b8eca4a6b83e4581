"""What --wheels does before and after the wheels are made. tests/wheels has the wheels themselves."""

import re
import shutil
import sys
import sysconfig

import pytest

from feedstock import configs, options
from feedstock.errors import Failure
from feedstock.wheels import catalogue, request, wheelhouse
from feedstock.wheels.store import Store
from support import DEFAULT, ROOT, run

LINUX = configs.platforms(ROOT)["linux_64_"]


@pytest.mark.parametrize(
    ("arguments", "running", "built"),
    [
        ("--wheels", "3.11", ["3.11", "3.12"]),
        ("--wheels", "3.99", ["3.12"]),
        ("--wheels --python 3.14", "3.11", ["3.14"]),
        ("--test", "3.11", ["3.12"]),
        ("--test --all", "3.11", ["3.11", "3.12"]),
        ("", "3.11", ["3.12"]),
    ],
)
def test_which_pythons_are_built(monkeypatch, arguments, running, built):
    monkeypatch.setattr(sysconfig, "get_python_version", lambda: running)
    more = request.more_pythons(options.parse(arguments.split()), LINUX)
    assert list(LINUX.pythons(options.parse([*more, *arguments.split()]).python)) == built


def test_macos_has_no_wheels():
    macos = configs.platforms(ROOT)["osx_arm64_"]
    assert not request.wanted(options.parse(["--test"]), macos)
    with pytest.raises(Failure, match="Linux only"):
        request.wanted(options.parse(["--wheels"]), macos)


@pytest.mark.parametrize(("more", "message"), [([], "wheelhouse is in the way"), (["--lint"], "needs a build")])
def test_a_bad_request_is_refused_before_any_work(tmp_path, more, message):
    for name in ("feedstock", ".ci_support"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "wheelhouse").write_text("mine")
    script, cache = shutil.copy(ROOT / "build-locally.py", tmp_path), tmp_path / "cache"
    done = run(sys.executable, script, "--wheels", *more, env={"XDG_CACHE_HOME": cache}, check=False)
    assert done.returncode != 0
    assert message in done.stderr
    assert ((tmp_path / "wheelhouse").read_text(), cache.exists()) == ("mine", False)


def test_a_missing_package_is_named():
    with pytest.raises(Failure, match="the wheels need libmlir-c"):
        catalogue.plan(DEFAULT, [])


def test_only_our_own_earlier_builds_leave_the_wheelhouse(tmp_path):
    def name(version="1+split.7", key="a", python="cp311", processor="x86_64"):
        return f"mlir_python-{version}-0h{key * 12}-{python}-{python}-manylinux_2_27_{processor}.whl"

    folder, new = tmp_path / "wheelhouse", tmp_path / name(key="b")
    kept = [name("1+split.6"), name(processor="aarch64"), "mlir_python-1+split.7-cp311-cp311-linux_x86_64.whl", "notes"]
    folder.mkdir()
    for old in (*kept, name(), name(python="cp310"), new.name):
        (folder / old).write_text("old")
    new.write_text("new")
    assert wheelhouse.publish([new], folder) == [name(python="cp310")]
    assert {file.name: file.read_text() for file in folder.iterdir()} == {**dict.fromkeys(kept, "old"), new.name: "new"}


def test_the_cache_makes_again_only_what_is_damaged_or_unfinished(tmp_path):
    made = []

    def make(folder):
        made.append((folder / "file").write_text("whole"))

    def interrupted(folder):
        (folder / "file").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).get("key", interrupted)
    assert Store(tmp_path).get("key", make) == Store(tmp_path).get("key", make)
    assert len(made) == 1
    Store(tmp_path).get("key", make).write_text("damaged")
    assert Store(tmp_path).get("key", make).read_text() == "whole"

    later = Store(tmp_path)
    later.get("other", make)
    later.prune()
    assert [entry.name for entry in tmp_path.iterdir()] == ["other"]


@pytest.mark.parametrize("file", ["docs/dialects.md", "docs/wheels.md", "examples/dialect/pyproject.toml"])
def test_a_written_pin_follows_the_recipes_version_and_build_number(file):
    assert set(re.findall(r"==([\d.]+\+split\.\d+)", (ROOT / file).read_text())) == {catalogue.version(DEFAULT)}
