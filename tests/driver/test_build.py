"""The driver and the real rattler-build, on a toy recipe."""

import json
import shutil

import pytest
import yaml
from conda_package_streaming.package_streaming import stream_conda_component

from feedstock import channel, configs, debug, source
from feedstock.build import Build
from feedstock.errors import Failure
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from support import ROOT, run


@pytest.fixture
def build(toy, checkout, cache):
    def make(folder=toy):
        recipe, config = Recipe(folder), configs.choose(ROOT, None, None)
        tarball = source.obtain(recipe, checkout, cache.sources)
        return Build(recipe, config, config.pythons(None), tarball, cache, Progress(cache.log))

    return make


def result(package):
    (text,) = (tar.extractfile(member).read().decode() for tar, member in stream_conda_component(package))
    return text


def compiles(cache):
    return len((cache.compile / "count").read_text().split())


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "word"), [("build.sh", "script"), ("cmake/one.cmake", "cmake"), ("patches/one.patch", "patch")]
)
def test_a_changed_input_reaches_the_package(build, toy, name, word):
    assert f"{word} one" in result(*build().run())
    edit(toy / name, f"{word} one", f"{word} two")
    assert f"{word} two" in result(*build().run())


def test_a_second_clone_reuses_everything(build, toy, cache, tmp_path):
    (package,) = build().run()
    written = package.stat().st_mtime_ns
    assert build(shutil.copytree(toy, tmp_path / "other")).run() == [package]
    assert (package.stat().st_mtime_ns, compiles(cache)) == (written, 1)


def test_a_failed_test_fails_every_run_until_it_is_fixed(build, toy, cache):
    edit(toy / "recipe.yaml", "grep script", "grep absent")
    for _ in range(2):
        with pytest.raises(Failure, match=r"tests of toy-1\.2\.3-split_0 failed"):
            build().run()
    edit(toy / "recipe.yaml", "grep absent", "grep script")
    assert len(build().run()) == 1
    assert compiles(cache) == 1


def test_a_failed_compile_shows_its_error_and_the_log(build, toy, cache):
    edit(toy / "build.sh", "mkdir", "echo 'error: no luck'; exit 1; mkdir")
    with pytest.raises(Failure, match="error: no luck") as failure:
        build().run()
    assert str(cache.log) in str(failure.value)


def test_a_damaged_package_is_built_again(build, cache):
    (package,) = build().run()
    package.write_bytes(package.read_bytes()[:100])
    assert "script one" in result(*build().run())
    assert compiles(cache) == 1


def test_publishing_replaces_ours_and_keeps_the_rest(build, toy, tmp_path):
    target = tmp_path / "build_artifacts"
    channel.publish(build().run(), target, "linux-64")
    (target / "notes.txt").write_text("mine")
    edit(toy / "recipe.yaml", "split_0", "split_1")
    channel.publish(build().run(), target, "linux-64")
    edit(toy / "build.sh", "script one", "script two")
    assert channel.publish(build().run(), target, "linux-64") == []

    index = json.loads((target / "linux-64/repodata.json").read_text())["packages.conda"]
    assert {name: result(target / "linux-64" / name).split("\n")[0] for name in index} == {
        "toy-1.2.3-split_0.conda": "script one",
        "toy-1.2.3-split_1.conda": "script two",
    }
    assert (target / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_an_interrupted_publication_leaves_the_channel(build, toy, tmp_path, monkeypatch, fault):
    target = tmp_path / "out/build_artifacts"
    channel.publish(build().run(), target, "linux-64")
    before = {path: path.read_bytes() for path in target.parent.rglob("*") if path.is_file()}
    edit(toy / "build.sh", "script one", "script two")
    packages = build().run()

    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(channel, "index", fail)
    with pytest.raises(fault):
        channel.publish(packages, target, "linux-64")
    assert {path: path.read_bytes() for path in target.parent.rglob("*") if path.is_file()} == before


def test_debug_prints_commands_that_run_the_compile(build, cache):
    commands = debug.set_up(build(), "toy").split("\n", 1)[1]
    assert not cache.compile.exists()
    assert "patch one" in run("bash", "-ec", commands + '\ncat "$PREFIX/result.txt"').stdout
    with pytest.raises(Failure, match="Name one of: toy-compile, toy"):
        debug.set_up(build(), "absent")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ({"content": 'echo "got $WORDS"', "env": {"WORDS": "it's ${{ version }}"}}, "got it's 1.2.3"),
        ("echo no variables", "no variables"),
    ],
)
def test_debug_prints_commands_that_run_a_packages_own_script(build, toy, script, expected):
    recipe = yaml.safe_load((toy / "recipe.yaml").read_text())
    recipe["outputs"].append({"package": {"name": "extra"}, "build": {"script": script}})
    (toy / "recipe.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False))
    commands = debug.set_up(build(), "extra").split("\n", 1)[1]
    assert expected in run("bash", "-ec", commands).stdout
