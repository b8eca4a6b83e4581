import json
import os
import re
import runpy
import shutil
import sys
from collections import Counter
from pathlib import Path

import check_owners
import inputs_digest
import pytest
import tomllib
import yaml

from feedstock import configs
from feedstock.outputs import plan
from feedstock.recipe import Recipe
from standins.rendering import render, render_whole
from standins.variants import write_versions
from support import DEFAULT as RECIPE
from support import ROOT, run

MAJOR, VERSION = RECIPE.major, RECIPE.version
LINK = f"libmlir-llvm-link{RECIPE.major}"
CONFIGS = configs.platforms(ROOT)
TEXT = (RECIPE.folder / "recipe.yaml").read_text()


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    return render_whole(shutil.copytree(RECIPE.folder, tmp_path_factory.mktemp("rendered") / "recipe"))


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(RECIPE.folder, tmp_path / "recipe")


@pytest.mark.parametrize("config", CONFIGS)
def test_each_config_renders_every_python_and_the_rest_once(config, copy):
    outputs = render(copy, config)
    counts = Counter(output["package"]["name"] for output in outputs)
    pythons = len(CONFIGS[config].pythons(["all"]))
    several = {"mlir-python": pythons, "mlir-python-bindings": pythons, **({LINK: 2} if "linux" in config else {})}
    assert {name: n for name, n in counts.items() if n > 1} == several
    assert all(output["tests"] for output in outputs)


def test_every_package_of_a_build_has_its_number(rendered):
    """An output that inherits the compile does not inherit the number."""
    numbers = {item["recipe"]["package"]["name"]: item["recipe"]["build"].get("number") for item in rendered}
    assert [name for name, number in numbers.items() if number != int(RECIPE.entry.build_number)] == ["mlir-jit"]


def test_mlir_jit_is_one_package_for_every_version_and_build(copy, rendered):
    def shared(outputs, recipe):
        return [package for package in plan(outputs, recipe.files(), {"variant": recipe.variant}) if package.shared]

    (package,) = shared(rendered, RECIPE)
    other = Recipe(copy, assertions=True, wanted=RECIPE.entries[-1].version)
    assert package.name.startswith("mlir-jit-")
    assert shared(render_whole(copy, major=other.major, assertions=True), other) == [package]


@pytest.mark.parametrize("folder", ["jit", "linkcheck"])
def test_a_project_has_one_version(folder):
    project = tomllib.loads((RECIPE.folder / folder / "pyproject.toml").read_text())["project"]
    packages = [output.get("package") for output in yaml.safe_load(TEXT)["outputs"]]
    assert {"name": project["name"], "version": project["version"]} in packages


def test_every_package_with_binaries_is_tested_alone(rendered):
    def alone(test):
        needs = test.get("requirements", {})
        return test.get("script") == "tests/alone.py" and "mlir-linkcheck" in needs["build"] and not needs.get("run")

    without = {item["recipe"]["package"]["name"] for item in rendered if not any(map(alone, item["recipe"]["tests"]))}
    assert without == {LINK, "mlir-jit", "mlir-linkcheck", "mlir-python-bindings"}


def redone(before, after):
    return {package.name.rsplit("-", 2)[0] for package in set(after) - set(before)}


@pytest.mark.parametrize(
    ("file", "packages"),
    [
        ("linkcheck/mlir_linkcheck/cli.py", {"mlir-linkcheck"}),
        ("jit/mlir/jit/__init__.py", {"mlir-jit"}),
        ("python/mlir/distribution.py", {"mlir-python"}),
        ("bindings/finish.py", {"mlir-python"}),
        ("tests/mlir-python/test_new.py", {"mlir-python"}),
        ("tests/mlir-python/harness.py", {"mlir-python", "mlir-python-bindings"}),
        ("tests/mlir-tools/run.sh", {"mlir-tools"}),
        ("check_owners.py", None),
        ("toolchain.sh", None),
    ],
)
def test_what_an_edited_file_makes_again(rendered, file, packages):
    files = RECIPE.files()
    before, after = plan(rendered, files, {}), plan(rendered, {**files, Path(file): b"edited"}, {})
    assert redone(before, after) == (packages or redone([], before) - {"mlir-jit"})


@pytest.mark.parametrize(
    ("old", "new", "packages"),
    [
        (
            'mlir-jit\n      # Its own, as in jit/pyproject.toml.\n      version: "1.',
            'mlir-jit\n      version: "1.9.',
            {"mlir-jit"},
        ),
        ("- zstandard", "- zstandard >=0.20", {"mlir-linkcheck"}),
        ("bash tests/mlir-tools/", "bash -x tests/mlir-tools/", {"mlir-tools"}),
        (
            "summary: mlir-opt,",
            "summary: Tools such as mlir-opt,",
            {"mlir-tools", "mlir", "mlir-python", "mlir-python-bindings"},
        ),
        ("- bin/mlir-tblgen", "- bin/*", None),
    ],
)
def test_what_an_edit_to_the_recipe_makes_again(rendered, copy, old, new, packages):
    (copy / "recipe.yaml").write_text(TEXT.replace(old, new))
    before, after = plan(rendered, RECIPE.files(), {}), plan(render_whole(copy), Recipe(copy).files(), {})
    assert redone(before, after) == (packages or redone([], before) - {"mlir-jit"})


def test_another_version_is_one_more_entry(copy):
    assert VERSION not in TEXT
    write_versions(copy, *RECIPE.entries, ("29.1.0", 177, "a" * 64, "b"))
    outputs = [output for output in render(copy, major="29") if output["package"]["name"] != "mlir-jit"]
    # The build number starts again, so a file name without the version would recur.
    assert all("29.1.0" in output["package"]["version"] + output["build"]["string"] for output in outputs)
    assert "libmlir-c29" in {output["package"]["name"] for output in outputs}
    assert {output["build"]["number"] for output in outputs} == {177}
    text = json.dumps([{**output, "context": None} for output in outputs])
    assert all(words in text for words in ("llvm-project-29.1.0.src.tar.xz", "a" * 64, "llvmdev 29.1.*"))
    assert not re.findall(rf"{re.escape(VERSION)}|lib(?:llvm|mlir)[a-z-]*{MAJOR}", text)


def test_each_package_of_the_assertions_build_is_held_to_its_marker(copy, rendered):
    outputs = {output["package"]["name"]: output for output in render(copy, assertions=True)}
    assert outputs.keys() == {"mlir-assertions", *(item["recipe"]["package"]["name"] for item in rendered)}

    def needs(name):
        pins = (spec for spec in outputs[name]["requirements"].get("run", ()) if "pin_subpackage" in str(spec))
        return {name}.union(*(needs(pin["pin_subpackage"]["name"]) for pin in pins))

    del outputs["mlir-jit"]
    assert [name for name in outputs if "mlir-assertions" not in needs(name)] == ["mlir-linkcheck"]
    for name, output in outputs.items():
        stand_in = output["build"]["string"].startswith("libllvm_")
        assert output["build"]["variant"]["down_prioritize_variant"] == 1 + stand_in, name
        assert "split_" not in output["build"]["string"], name


def test_no_script_or_test_names_the_version():
    files = [path for path in RECIPE.folder.rglob("*") if path.suffix in (".sh", ".cmake", ".in", ".py", ".txt")]
    # Those two projects serve every version, and may say how one differs.
    files = [path for path in files if path.relative_to(RECIPE.folder).parts[0] not in ("jit", "linkcheck")]
    for entry in RECIPE.entries:
        assert not [path for path in files if entry.version.rpartition(".")[0] in path.read_text()]


def test_every_patch_is_applied_and_explained():
    folders = {"patches", "assertions", *(entry.version.partition(".")[0] for entry in RECIPE.entries)}
    for path in filter(Path.is_file, (RECIPE.folder / "patches").rglob("*")):
        assert (path.suffix, path.parent.name in folders) == (".patch", True), path
        assert "\nUpstream: " in path.read_text().partition("diff --git")[0], path


def test_no_patch_changes_a_cpp_header():
    """Binaries built against stock headers must keep working."""
    patches = (RECIPE.folder / "patches").rglob("*.patch")
    # 0003 adds a friend, 0033 and 0036 change inline functions of the bindings, and 0101 serves this very end.
    changing = {path.name[:4] for path in patches if "+++ b/mlir/include/mlir/" in path.read_text()}
    assert changing == {"0003", "0033", "0036", "0101"}


def test_a_file_needs_exactly_one_owner():
    recipe = yaml.safe_load(TEXT)
    names = ["libMLIR.so.9.1", "libMLIR.9.1.dylib", "libMLIR.dylib", "libmlir_async_runtime.9.1.dylib"]
    files = [f"lib/{name}" for name in (*names, "libmlir_async_runtime.dylib")]
    assert check_owners.faults(recipe, files) == []
    assert check_owners.faults(recipe, ["bin/mlir-new"]) == ["bin/mlir-new is claimed by no package"]
    recipe["outputs"][2]["build"]["files"]["include"].append("bin/*")
    assert re.search(r"libmlir-runtime.* and mlir-tools", *check_owners.faults(recipe, ["bin/mlir-opt"]))


@pytest.mark.parametrize("suffix", ["so", "so.9.1", "dylib", "9.1.dylib"])
def test_the_common_packages_take_any_runtime_library_but_a_gpus(suffix):
    recipe = yaml.safe_load(TEXT)
    common = ("libmlir", "libmlir-runtime${{ major }}")
    recipe["outputs"] = [output for output in recipe["outputs"] if output.get("package", {}).get("name") in common]
    files = [f"lib/libmlir_{name}.{suffix}" for name in ("cuda_runtime", "vulkan_runtime", "apfloat_wrappers")]
    assert check_owners.faults(recipe, files) == [f"{file} is claimed by no package" for file in files[:2]]


@pytest.mark.parametrize(("suffix", "versioned"), [(".so", ".so.9.1"), (".dylib", ".9.1.dylib")])
@pytest.mark.parametrize("link", [os.symlink, shutil.copy])
def test_runtime_libs_are_in_the_prefix(tmp_path, suffix, versioned, link):
    names = ["float16_utils", "c_runner_utils", "runner_utils", "async_runtime"]
    links = tmp_path / "python3.12/site-packages/mlir/_mlir_libs"
    links.mkdir(parents=True)
    module = shutil.copy(RECIPE.folder / "python/mlir/distribution.py", links.parent)
    runtime_libs = runpy.run_path(module)["runtime_libs"]
    with pytest.raises(FileNotFoundError, match="Install mlir-python again"):
        runtime_libs()
    for name in (*names, "arm_runner_utils", "arm_sme_abi_stubs"):
        (tmp_path / f"libmlir_{name}{versioned}").touch()
        for ending in (suffix, versioned):
            link(tmp_path / f"libmlir_{name}{versioned}", links / f"libmlir_{name}{ending}")
    expected = [str(tmp_path / f"libmlir_{name}{versioned}") for name in names]
    assert runtime_libs() == expected

    extras = tmp_path / f"libomp{suffix}", tmp_path / f"libmlir_vulkan_runtime{versioned}"
    for path in extras:
        path.touch()
    assert runtime_libs() == [*expected, str(extras[0])]
    assert runtime_libs(gpu="vulkan") == [*expected, *map(str, extras)]
    with pytest.raises(FileNotFoundError, match="libmlir-cuda-runtime9,"):
        runtime_libs(gpu="cuda")


def test_a_stale_compile_is_refused_without_the_driver(copy, tmp_path):
    (tmp_path / "recorded").write_text(inputs_digest.digest(copy))
    command = sys.executable, copy / "inputs_digest.py", tmp_path / "recorded"
    run(*command)
    assert run(*command, env={"MLIR_VERSION": VERSION}, check=False).returncode == 1
    (copy / "cmake/pch/core.h").write_text("")
    assert "Delete build_cache/" in run(*command, check=False).stderr
