"""The variants beside each other in one channel."""

import re

import pytest

from channel.installers import assert_working, channels, solve
from feedstock.recipe import Recipe
from support import (
    ASSERTIONS_BUILD,
    CHANNEL,
    HARNESS,
    MAJOR,
    PROGRAMS,
    RECIPE,
    RELEASE_BUILD,
    ROOT,
    VERSION,
    Environment,
    run,
)

PRIORITIES = [[], ["--strict-channel-priority"], ["--no-channel-priority"]]
LIBRARIES = "libmlir", "libmlir-c", "libmlir-execution-engine", "libmlir-llvm", "libmlir-llvm-link", "libmlir-runtime"


@pytest.fixture(scope="module")
def both(one_version):
    for build, option in ((RELEASE_BUILD, ""), (ASSERTIONS_BUILD, " --assertions")):
        if not any(one_version.glob(f"*/mlir-python-{VERSION}-*{build}.conda")):
            pytest.skip(f"the channel lacks a build: run ./build-locally.py --mlir {MAJOR}{option}")
    return one_version


@pytest.fixture(scope="module")
def versions(environment):
    """The release build of each version."""
    recipes = [Recipe(RECIPE.folder, wanted=entry.version) for entry in RECIPE.entries]
    for recipe in recipes:
        if not any(CHANNEL.glob(f"*/mlir-python-{recipe.version}-*split_{recipe.entry.build_number}.conda")):
            pytest.skip(f"the channel lacks a version: run ./build-locally.py --mlir {recipe.major}")
    return recipes


def kinds(builds):
    return {"assertions" if "assertions" in build else "release" for build in builds.values()}


@pytest.mark.parametrize("priority", PRIORITIES, ids=["default", "strict", "none"])
def test_assertions_come_only_when_asked_and_then_in_every_package(install, both, tmp_path, priority):
    names = "mlir-python", "mlir", "mlir-test-tools", f"libmlir-vulkan-runtime{MAJOR}"
    assert kinds(solve(install, tmp_path, *channels(both), *priority, *names)) == {"release"}
    assert kinds(solve(install, tmp_path, *channels(both), *priority, *names, "mlir-assertions")) == {"assertions"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("mlir-assertions", f"mlir={MAJOR}=split_*"),
        ("mlir-assertions", f"libmlir{MAJOR}=*=h*"),
        ("mlir-tools=*=assertions_*", "mlir-python=*=*_split_*"),
        ("mlir-python=*=*_assertions_*", f"libmlir-vulkan-runtime{MAJOR}=*=split_*"),
    ],
)
def test_the_builds_are_never_mixed(request, install, both, tmp_path, first, second):
    if second.endswith("=h*"):
        request.getfixturevalue("stock")
    arguments = *channels(both), "--no-channel-priority"
    solved = [bool(solve(install, tmp_path, *arguments, *specs)) for specs in ([first], [second], [first, second])]
    assert solved == [True, True, False]


@pytest.mark.parametrize(
    "tool", [pytest.param(name, marks=pytest.mark.slow) for name in ("conda", "mamba")] + ["micromamba"]
)
def test_switching_there_and_back(install, both, tmp_path, tool):
    prefix = tmp_path / "e"
    place = "-y", "-p", prefix, *channels(both)
    install(tool, "create", *place, "mlir-python")
    assert_working(prefix, RELEASE_BUILD)
    install(tool, "install", *place, "mlir-assertions")
    assert_working(prefix, ASSERTIONS_BUILD)
    # mamba's `remove` takes away whatever depends on a package, and does not solve again.
    back = ("remove", "mlir-assertions") if tool == "conda" else ("install", f"libmlir-runtime{MAJOR}=*=split_*")
    install(tool, back[0], *place, back[1])
    assert_working(prefix, RELEASE_BUILD)


@pytest.mark.slow
def test_a_build_folder_follows_the_switch_when_configured_again(install, both, tmp_path):
    place = "-y", "-p", tmp_path / "e", *channels(both)
    install("micromamba", "create", *place, "mlir", "cxx-compiler", "cmake", "ninja")
    script = f"cmake -S '{PROGRAMS}/mistakes' -B build -G Ninja -DCMAKE_BUILD_TYPE=Release; ninja -C build -t commands"
    for spec, flag in (("mlir", "-D"), ("mlir-assertions", "-U"), (f"libmlir-runtime{MAJOR}=*=split_*", "-D")):
        install("micromamba", "install", *place, spec)
        commands = Environment(tmp_path / "e").shell(script, cwd=tmp_path).stdout
        (line,) = (line for line in commands.splitlines() if line.endswith("mistakes.cpp"))
        assert re.findall(r"(-[DU])NDEBUG", line)[-1] == flag


@pytest.mark.slow
def test_switching_with_pixi(install, both, tmp_path):
    install("pixi", "init", "-c", both.as_uri(), "-c", "conda-forge", cwd=tmp_path)
    for commands, build in (
        (["add mlir-python"], RELEASE_BUILD),
        (["add mlir-assertions"], ASSERTIONS_BUILD),
        (["remove mlir-assertions", "update", "install"], RELEASE_BUILD),
    ):
        for command in commands:
            install("pixi", *command.split(), cwd=tmp_path)
        assert_working(tmp_path / ".pixi/envs/default", build)


def test_the_assertions_archive_installs_and_runs(install, both, tmp_path):
    run(ROOT / ".github/scripts/pack.sh", CHANNEL, tmp_path, env={"MLIR_MAJOR": MAJOR})
    assert "-channel-assertions.tar: OK" in install(ROOT / ".github/scripts/verify.sh", tmp_path).stdout


def test_each_version_solves(install, versions, tmp_path):
    for recipe in versions:
        builds = solve(install, tmp_path, *channels(CHANNEL), *recipe.specs)
        assert {name for name in builds if name != "mlir-python"} == {name + recipe.major for name in LIBRARIES}


def test_the_versions_libraries_share_a_prefix(install, versions, tmp_path):
    others = [f"libmlir-c{recipe.major}" for recipe in versions]
    install("micromamba", "create", "-y", "-p", tmp_path / "e", *channels(CHANNEL), f"mlir-python={MAJOR}", *others)
    made = Environment(tmp_path / "e")
    files = [file for name, record in made.packages().items() if "mlir" in name for file in record["files"]]
    assert len(files) == len(set(files))
    made.python(HARNESS)
    for recipe in versions:
        library = made.prefix / f"lib/libMLIR-C.so.{recipe.version.rpartition('.')[0]}"
        made.python("-c", "import ctypes, sys; assert ctypes.CDLL(sys.argv[1]).mlirContextCreate()", library)
