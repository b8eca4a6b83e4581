"""What can be checked without a Mac. The recipe has never run on one."""

import asyncio
import json
import re
import shutil

import pytest
import rattler

from standins.rendering import render
from support import DEFAULT

MAJORS = [entry.version.partition(".")[0] for entry in DEFAULT.entries]
LINUX_ONLY = ("link_llvm.sh", "name_frames.sh", "like_rust.sh")
# macOS has bash 3.2, and conda-forge has nothing so old to run the scripts with.
AFTER_BASH_3 = {
    "an empty array, which `set -u` takes for unset": r"\w=\(\s*\)|\b(declare|local) -a \w+\s*$",
    "a builtin or option of bash 4": r"\b(mapfile|readarray|coproc|globstar|lastpipe|inherit_errexit)\b|\bwait -n",
    "a kind of variable of bash 4": r"\b(declare|local|typeset) -\w*[Agnlu]|\[\[ -v ",
    "an expansion of bash 4": r"\$\{\w+(\[.\])?(\^|,|@\w)|\[-\d+\]\}",
    "an operator of bash 4": r"&>>|\|&|;;?&",
}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(DEFAULT.folder, tmp_path / "recipe")


@pytest.mark.parametrize(("fault", "pattern"), AFTER_BASH_3.items())
def test_the_scripts_keep_to_bash_3(fault, pattern):
    scripts = [path for path in DEFAULT.folder.rglob("*.sh") if path.name not in LINUX_ONLY]
    assert [path.name for path in scripts if re.search(pattern, path.read_text(), re.MULTILINE)] == [], fault


def sdks(outputs):
    scripts = [staging["build"]["script"] for output in outputs for staging in output.get("staging_caches", ())]
    return {script["env"].get("CONDA_BUILD_SYSROOT") for script in scripts}


def test_the_compile_gets_the_sdk_of_the_variant_or_the_environment(copy, monkeypatch):
    monkeypatch.setenv("CONDA_BUILD_SYSROOT", "/environment.sdk")
    assert sdks(render(copy, "osx_arm64_")) == {"/environment.sdk"}
    assert sdks(render(copy, "osx_arm64_", CONDA_BUILD_SYSROOT="/variant.sdk")) == {"/variant.sdk"}
    assert sdks(render(copy, "linux_64_")) == {None}


def write_channel(folder, platform):
    """Stands in for conda-forge's LLVM on macOS, where a compiler and llvmdev each need their own llvm-tools."""
    rows = {}
    for entry, major in zip(DEFAULT.entries, MAJORS, strict=True):
        for name in ("llvm-tools", "llvmdev", "mlir", f"clang_{platform}", f"clangxx_{platform}"):
            needs = {"llvm-tools": [], "mlir": [f"llvmdev {major}.*"]}.get(name, [f"llvm-tools {major}.*"])
            row = {"name": name, "version": entry.version, "build": "0", "build_number": 0, "subdir": platform}
            rows[f"{name}-{entry.version}-0.conda"] = {**row, "depends": needs}
    (folder / "repodata.json").write_text(json.dumps({"info": {"subdir": platform}, "packages.conda": rows}))
    return rattler.SparseRepoData(rattler.Channel(folder.as_uri()), platform, folder / "repodata.json")


@pytest.mark.parametrize("major", MAJORS)
def test_the_package_tests_can_have_their_compiler_beside_mlir(copy, tmp_path, major):
    channel = write_channel(tmp_path, "osx-arm64")
    tests = [test for output in render(copy, "osx_arm64_", major) for test in output["tests"]]
    specs = {spec for test in tests for spec in test.get("requirements", {}).get("run", ()) if spec.startswith("clang")}
    wanted = [rattler.MatchSpec(spec) for spec in (*specs, f"mlir {major}.*")]
    solved = asyncio.run(rattler.solve_with_sparse_repodata(wanted, [channel]))
    assert {"clang_osx-arm64", "clangxx_osx-arm64"} < {record.name.normalized for record in solved}
