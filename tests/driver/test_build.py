"""The driver and the real rattler-build, on a toy recipe."""

import json
import re
import shutil
from dataclasses import replace

import pytest
import yaml
from conda_package_streaming.package_streaming import stream_conda_component

from feedstock import channel, configs, debug, source
from feedstock.build import Build
from feedstock.errors import Failure
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from feedstock.state import State
from support import ROOT, run

PLATFORM = configs.native_platform()


@pytest.fixture
def build(toy, checkout, cache):
    def make(folder=toy):
        recipe, config = Recipe(folder), configs.choose(ROOT, None, None)
        tarball = source.obtain(recipe, checkout, cache.sources)
        return Build(recipe, config, config.pythons(None), tarball, cache, Progress(cache.log), gigabytes=0)

    return make


def result(package):
    members = stream_conda_component(package)
    (text,) = (tar.extractfile(member).read().decode() for tar, member in members if "test-files" not in member.name)
    return text


def compiles(cache):
    return len((cache.compile / "count").read_text().split())


def add_output(toy, output):
    recipe = yaml.safe_load((toy / "recipe.yaml").read_text())
    recipe["outputs"].append(output)
    (toy / "recipe.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False))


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


def test_the_unpacked_copy_of_a_package_goes_with_it(build, toy, cache):
    (package,) = build().run()
    unpacked = cache.downloads / "pkgs" / package.stem
    unpacked.mkdir(parents=True)
    build().run()
    assert unpacked.exists()
    edit(toy / "build.sh", "script one", "script two")
    build().run()
    assert not unpacked.exists()


def test_what_python_leaves_in_the_recipe_stays_out_of_the_package(build, toy):
    shutil.copy(ROOT / "recipe/.condapackageignore", toy)
    for name in "jit/tests/__pycache__/a.pyc", "jit/a.egg-info/PKG-INFO", "linkcheck/build/a.py", "jit/tests/a.py":
        (toy / name).parent.mkdir(parents=True, exist_ok=True)
        (toy / name).write_text(str(toy))
    (package,) = build().run()
    names = [member.name for _, member in stream_conda_component(package, component="info")]
    assert [name for name in names if re.search("/(jit|linkcheck)/", name)] == ["info/recipe/jit/tests/a.py"]


def test_a_second_clone_reuses_everything(build, toy, cache, tmp_path):
    (package,) = build().run()
    written = package.stat().st_mtime_ns
    assert build(shutil.copytree(toy, tmp_path / "other")).run() == [package]
    assert (package.stat().st_mtime_ns, compiles(cache)) == (written, 1)


@pytest.mark.slow
def test_switching_variants_keeps_the_work_of_each(toy, checkout, cache, tmp_path, capsys):
    edit(toy / "recipe.yaml", "split_0", "${{ mlir_build }}_0")
    config, target = configs.choose(ROOT, None, None), tmp_path / "channel"
    tarball = source.obtain(Recipe(toy), checkout, cache.sources)

    def build_each():
        for recipe in (Recipe(toy), Recipe(toy, assertions=True), Recipe(toy, wanted="2")):
            own = replace(cache, variant=recipe.variant)
            made = Build(recipe, config, config.pythons(None), tarball, own, Progress(own.log), gigabytes=0)
            channel.publish(made.run(), target, PLATFORM)
        return re.findall(r"Packaged toy-(.*)", capsys.readouterr().out)

    assert build_each() == ["1.2.3-release_0", "1.2.3-assertions_0", "2.0.0-release_0"]
    assert (build_each(), compiles(cache), len(channel.packages(target))) == ([], 1, 3)
    for folder, redone in (("2", "2.0.0-release_0"), ("assertions", "1.2.3-assertions_0")):
        (toy / "patches" / folder).mkdir()
        (toy / "patches" / folder / "new.patch").touch()
        assert build_each() == [redone]


def test_a_package_with_a_version_of_its_own_is_made_once_for_all_variants(toy, checkout, cache, capsys):
    add_output(toy, {"package": {"name": "own", "version": "7"}, "build": {"string": "0", "noarch": "generic"}})
    config, tarball = configs.choose(ROOT, None, None), source.obtain(Recipe(toy), checkout, cache.sources)
    contents = set()
    for recipe in (Recipe(toy), Recipe(toy, wanted="2")):
        own = replace(cache, variant=recipe.variant)
        made = Build(recipe, config, config.pythons(None), tarball, own, Progress(own.log), gigabytes=0).run()
        contents |= {package.read_bytes() for package in made if package.name == "own-7-0.conda"}
    steps = re.findall(r"(Packaged|Testing) own", capsys.readouterr().out)
    assert (steps, len(contents)) == (["Packaged", "Testing", "Testing"], 1)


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


@pytest.mark.slow
def test_an_edit_repackages_and_retests_only_what_holds_it(build, toy, cache, capsys):
    for name in ("words/text", "checks/pattern"):
        (toy / name).parent.mkdir()
        (toy / name).write_text("one")
    add_output(
        toy,
        {
            "package": {"name": "extra"},
            "source": {"path": "words"},
            "build": {"string": "0", "script": 'cp text "$PREFIX/"'},
            "tests": [{"script": 'grep -f checks/pattern "$PREFIX/text"', "files": {"recipe": ["checks/"]}}],
        },
    )
    build().run()
    (toy / "words/text").write_text("one two")
    capsys.readouterr()
    packages = build().run()
    steps = re.findall(r"(Packaged|Testing) (\w+)", capsys.readouterr().out)
    assert (steps, result(packages[0])) == ([("Packaged", "extra"), ("Testing", "extra")], "one two")
    (toy / "checks/pattern").write_text("three")
    with pytest.raises(Failure, match="tests of extra"):
        build().run()
    assert (re.findall(r"Packaged (\w+)", capsys.readouterr().out), compiles(cache)) == (["extra"], 1)


@pytest.mark.slow
def test_an_earlier_python_stays_until_one_of_its_packages_is_outdated(build, toy):
    (toy / "one.sh").write_text("")
    for name, script in (("one", "one.sh"), ("two", "echo")):
        string = "py${{ python | version_to_buildstring }}_0"
        add_output(toy, {"package": {"name": name}, "build": {"string": string, "script": script}})

    def built(*pythons):
        made = build()
        return [package.stem for package in replace(made, pythons=made.config.pythons(pythons)).run()]

    built("3.13")
    both = [f"{name}-1.2.3-py{python}_0" for name in ("one", "two") for python in (312, 313)]
    assert set(built("3.12")) == {"toy-1.2.3-split_0", *both}
    (toy / "one.sh").write_text("echo")
    assert set(built("3.12")) == {"toy-1.2.3-split_0", *both[::2]}


@pytest.mark.parametrize("text", ["", "[]", '{"inputs": 1}'])
def test_a_damaged_state_vouches_for_nothing(tmp_path, text):
    (tmp_path / "state.json").write_text(text)
    assert State.load(tmp_path) == State({}, {}, [])


def test_publishing_replaces_ours_and_keeps_the_rest(build, toy, tmp_path):
    target = tmp_path / "build_artifacts"
    channel.publish(build().run(), target, PLATFORM)
    (target / "notes.txt").write_text("mine")
    edit(toy / "recipe.yaml", "split_0", "split_1")
    channel.publish(build().run(), target, PLATFORM)
    edit(toy / "build.sh", "script one", "script two")
    assert channel.publish(build().run(), target, PLATFORM) == []

    index = json.loads((target / PLATFORM / "repodata.json").read_text())["packages.conda"]
    assert {name: result(target / PLATFORM / name).split("\n")[0] for name in index} == {
        "toy-1.2.3-split_0.conda": "script one",
        "toy-1.2.3-split_1.conda": "script two",
    }
    assert (target / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_an_interrupted_publication_leaves_the_channel(build, toy, tmp_path, monkeypatch, fault):
    target = tmp_path / "out/build_artifacts"
    channel.publish(build().run(), target, PLATFORM)
    before = {path: path.read_bytes() for path in target.parent.rglob("*") if path.is_file()}
    edit(toy / "build.sh", "script one", "script two")
    packages = build().run()

    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(channel, "index", fail)
    with pytest.raises(fault):
        channel.publish(packages, target, PLATFORM)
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
    add_output(toy, {"package": {"name": "extra"}, "build": {"script": script}})
    commands = debug.set_up(build(), "extra").split("\n", 1)[1]
    assert expected in run("bash", "-ec", commands).stdout
