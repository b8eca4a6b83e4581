import json
import re
import shutil
import sys

import check_owners
import inputs_digest
import pytest
import tomllib
import yaml

from support import MAJOR, RECIPE, ROOT, VERSION, run

CONFIGS = sorted((ROOT / ".ci_support").glob("*.yaml"))
TEXT = (RECIPE.folder / "recipe.yaml").read_text()


def render(folder, config=ROOT / ".ci_support/linux_64_.yaml", build_platform="linux-64"):
    (target,) = yaml.safe_load(config.read_text())["target_platform"]
    platforms = "--target-platform", target, "--build-platform", build_platform
    done = run("rattler-build", "build", "--render-only", "-r", folder, "-m", config, *platforms, cwd=folder.parent)
    return [output["recipe"] for output in json.loads(done.stdout)]


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(RECIPE.folder, tmp_path / "recipe")


def test_there_is_one_job_per_platform():
    assert [config.stem for config in CONFIGS] == ["linux_64_", "linux_aarch64_", "osx_64_", "osx_arm64_"]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.stem)
def test_each_config_renders_every_python_and_the_rest_once(config, copy):
    outputs = render(copy, config, config.stem.split("_")[0] + "-64")
    once = [f"libmlir{part}{MAJOR}" for part in ("", "-c", "-execution-engine", "-runtime")]
    once += ["libmlir", "mlir", "mlir-tools", "mlir-linkcheck"]
    expected = once + 5 * ["mlir-python", "mlir-python-bindings"]
    assert sorted(output["package"]["name"] for output in outputs) == sorted(expected)
    assert all(output["tests"] for output in outputs)


def test_everything_follows_the_version(copy):
    assert TEXT.count(VERSION) == 1
    (copy / "recipe.yaml").write_text(TEXT.replace(VERSION, "22.1.0"))
    outputs = render(copy)
    assert "libmlir-c22" in {output["package"]["name"] for output in outputs}
    text = json.dumps(outputs)
    assert "llvm-project-22.1.0.src.tar.xz" in text
    assert not re.findall(rf"{re.escape(VERSION)}|lib(?:llvm|mlir)[a-z-]*{MAJOR}", text)


def test_no_script_or_test_names_the_version():
    files = (path for path in RECIPE.folder.rglob("*") if path.suffix in (".sh", ".cmake", ".in", ".py", ".txt"))
    assert not [path for path in files if VERSION.rpartition(".")[0] in path.read_text()]


def test_every_patch_is_applied_and_explained():
    patches = sorted((RECIPE.folder / "patches").iterdir())
    assert patches == sorted((RECIPE.folder / "patches").glob("*.patch"))
    manual = (ROOT / "docs/maintaining.md").read_text()
    for path in patches:
        assert "\nUpstream: " in path.read_text().partition("diff --git")[0], path
        assert f"| {path.name[:4]} |" in manual, path


def test_no_patch_changes_a_cpp_header():
    """Binaries built against stock headers must keep working."""
    for path in (RECIPE.folder / "patches").iterdir():
        assert "+++ b/mlir/include/mlir/" not in path.read_text(), path


def test_linkcheck_has_one_version():
    project = tomllib.loads((RECIPE.folder / "linkcheck/pyproject.toml").read_text())["project"]
    assert {"name": project["name"], "version": project["version"]} == yaml.safe_load(TEXT)["outputs"][-1]["package"]


def test_a_file_needs_exactly_one_owner():
    recipe = yaml.safe_load(TEXT)
    names = ["libMLIR.so.9.1", "libMLIR.9.1.dylib", "libMLIR.dylib", "libmlir_async_runtime.9.1.dylib"]
    files = [f"lib/{name}" for name in (*names, "libmlir_async_runtime.dylib")]
    assert check_owners.faults(recipe, files) == []
    assert check_owners.faults(recipe, ["bin/mlir-new"]) == ["bin/mlir-new is claimed by no package"]
    recipe["outputs"][1]["build"]["files"].append("bin/*")
    assert re.search(r"libmlir-runtime.* and mlir-tools", *check_owners.faults(recipe, ["bin/mlir-opt"]))


def test_a_stale_compile_is_refused_without_the_driver(copy, tmp_path):
    (tmp_path / "recorded").write_text(inputs_digest.digest(copy))
    command = sys.executable, copy / "inputs_digest.py", tmp_path / "recorded"
    run(*command)
    (copy / "cmake/pch/core.h").write_text("")
    assert "Delete build_cache/" in run(*command, check=False).stderr
