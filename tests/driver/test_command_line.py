import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from feedstock import configs, options, testing
from feedstock.cache import Cache
from feedstock.errors import Failure
from feedstock.recipe import Recipe
from support import ROOT, run

NATIVE = configs.native_platform()
PLATFORMS = {"linux_64_": "linux-64", "linux_aarch64_": "linux-aarch64", "osx_64_": "osx-64", "osx_arm64_": "osx-arm64"}


def driver(cache_home, *arguments):
    return run(sys.executable, ROOT / "build-locally.py", *arguments, env={"XDG_CACHE_HOME": cache_home}, check=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["win_64_"], "unknown config 'win_64_'. Name one of: linux_64_, linux_aarch64_, osx_64_, osx_arm64_"),
        (["--filter", "win*"], "no config matches 'win*'"),
        *(([name], f"{other} cannot be built on {NATIVE}") for name, other in PLATFORMS.items() if other != NATIVE),
        (["--python", "3.9"], "Python '3.9' is not supported. Choose from 3.10, 3.11, 3.12, 3.13, 3.14, or all"),
        (["--source", "absent.tar.xz"], "absent.tar.xz does not exist"),
        (["--assertions", "--wheels"], "are for the release build only"),
        (["-k", "name"], "unrecognized arguments: -k name"),
        (["--dev", "--test"], "choose one of"),
        (["--all"], "--all needs --test"),
        (["--output-id", "mlir"], "--output-id needs --debug"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(tmp_path, arguments, message):
    done = driver(tmp_path, *arguments)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_second_run_is_refused(tmp_path):
    with Cache(tmp_path / "mlir-feedstock").lock():
        done = driver(tmp_path)
    assert done.returncode == 1
    assert "another run (process" in done.stderr


@pytest.mark.parametrize("place", [".", "build_artifacts/noarch"])
def test_a_channel_that_cannot_be_written_is_refused_before_any_work(tmp_path, place):
    clone = tmp_path / "clone"
    for name in ("feedstock", ".ci_support"):
        shutil.copytree(ROOT / name, clone / name)
    script = shutil.copy(ROOT / "build-locally.py", clone)
    (clone / "build_artifacts/noarch").mkdir(parents=True)
    (clone / place).chmod(0o555)
    # Without this capability, root obeys a folder's mode too.
    user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    with Cache(tmp_path / "mlir-feedstock").lock():  # so that a miss starts no build
        done = run(*user, sys.executable, script, env={"XDG_CACHE_HOME": tmp_path}, check=False)
    (clone / place).chmod(0o755)
    assert done.returncode == 1
    assert f"cannot be written to {clone / place}: Permission denied" in done.stderr


def test_a_folder_in_the_place_of_the_development_environment_is_kept(tmp_path):
    for name in ("feedstock", ".ci_support"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / ".dev").mkdir()
    (tmp_path / ".dev/notes").write_text("mine")
    script, cache = shutil.copy(ROOT / "build-locally.py", tmp_path), tmp_path / "cache"
    with Cache(cache / "mlir-feedstock").lock():  # so that a miss starts no build
        done = run(sys.executable, script, "--dev", env={"XDG_CACHE_HOME": cache}, check=False)
    assert (done.returncode, (tmp_path / ".dev/notes").read_text()) == (1, "mine")
    assert ".dev is in the way" in done.stderr


def test_a_cache_path_that_compilers_cannot_take(tmp_path):
    assert "Set XDG_CACHE_HOME" in driver(tmp_path / "two words").stderr


def test_too_little_disk(cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2.5e9))
    with pytest.raises(Failure, match=r"needs 10 GB .* 2\.5 GB free"):
        cache.require_space(10)


def test_only_the_whole_slow_suite_needs_a_large_disk(cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=15e9))
    for arguments in "--test", "--test --all tests/models":
        testing.require_space(options.parse(arguments.split()), cache)
    with pytest.raises(Failure, match="needs 30 GB"):
        testing.require_space(options.parse(["--test", "--all"]), cache)


@pytest.mark.parametrize(
    ("name", "pattern", "platform"),
    [
        (None, None, "linux-64"),
        (None, "linux*", "linux-64"),
        (None, "*aarch*", "linux-aarch64"),
        (None, None, "osx-arm64"),
        ("linux-64", None, "linux-64"),
    ],
)
def test_choosing_a_config(name, pattern, platform, monkeypatch):
    monkeypatch.setattr(configs, "native_platform", lambda: platform)
    assert configs.choose(ROOT, name, pattern).platform == platform


def test_choosing_pythons():
    config = configs.choose(ROOT, None, None)
    assert config.pythons(None) == {"3.12": "3.12.* *_cpython"}
    assert list(config.pythons(["3.14", "3.10", "3.14"])) == ["3.10", "3.14"]
    assert list(config.pythons(["all"])) == ["3.10", "3.11", "3.12", "3.13", "3.14"]


@pytest.mark.parametrize(("wanted", "version"), [(None, "1.2.3"), ("2", "2.0.0"), ("2.0", "2.0.0"), ("1.2.3", "1.2.3")])
def test_choosing_a_version(toy, wanted, version):
    assert Recipe(toy, wanted=wanted).version == version


@pytest.mark.parametrize("wanted", ["3", "", "1.2.30", "20"])
def test_a_version_that_the_recipe_lacks(toy, wanted):
    with pytest.raises(Failure, match=rf"no MLIR '{wanted}'\. Choose from 1 \(1\.2\.3\), 2 \(2\.0\.0\)"):
        Recipe(toy, wanted=wanted).compile_digest()
