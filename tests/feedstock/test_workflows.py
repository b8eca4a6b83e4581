"""The workflows' files, and their own steps, run by act with the toy recipe and a stand-in for GitHub."""

import json
import os
import re
import shlex
import shutil
import sys

import pytest
import yaml

from feedstock import configs, tools, versions
from standins import actions
from standins.github import TOKEN
from standins.repository import copy_code, git
from support import ROOT, Environment, run

NAMES = "build", "lint", "release", "site"
WORKFLOWS = {name: yaml.safe_load((ROOT / f".github/workflows/{name}.yml").read_text()) for name in NAMES}
JOBS = {f"{name}/{key}": job for name, workflow in WORKFLOWS.items() for key, job in workflow["jobs"].items()}
RUNNERS = "ubuntu-24.04", "ubuntu-24.04-arm", "macos-15", "macos-15-intel"
DRIVER = f"""#!/bin/bash
echo "$*" >>"$TOY_LOG"
[[ $TOY_PASSES == *${{PLATFORM:-linux-64}}/$MLIR_MAJOR* ]] || exit 1
PATH=$TOOLS/bin:$PATH PYTHONPATH=.:{shlex.quote(str(ROOT))}/tests exec python -um standins.toy_driver "$@"
"""


def test_conda_smithys_builds_use_the_drivers_rattler_build():
    (pin,) = (spec.replace(" ==", "=") for spec in tools.BUILD if spec.startswith("rattler-build "))
    for script in ("build_steps.sh", "run_osx_build.sh"):
        assert pin in (ROOT / ".scripts" / script).read_text().split()


def test_only_publishing_may_write_and_no_shell_line_takes_an_expression():
    assert [workflow["permissions"] for workflow in WORKFLOWS.values()] == [{"contents": "read"}] * len(NAMES)
    assert {key for key, job in JOBS.items() if "permissions" in job} == {
        "release/publish",
        "release/publish-others",
        "site/deploy",
    }
    assert not [step for job in JOBS.values() for step in job.get("steps", []) if "${{" in step.get("run", "")]


def test_runners_are_pinned_and_every_platform_has_one():
    assert set(re.findall(r"\b(?:ubuntu|macos)-[\w.-]+", json.dumps(JOBS))) == set(RUNNERS)
    matrix = JOBS["release/build-others"]["strategy"]["matrix"]
    others = [row["platform"] for row in matrix["include"]]
    assert others == matrix["platform"] == JOBS["release/publish-others"]["strategy"]["matrix"]["platform"]
    assert ["linux-64", *others] == [config.platform for config in configs.platforms(ROOT).values()]


def test_conda_smithy_has_a_pinned_job_for_every_variant_and_keeps_its_packages():
    job = yaml.safe_load((ROOT / ".github/workflows/conda-build.yml").read_text())["jobs"]["build"]
    rows = job["strategy"]["matrix"]["include"]
    assert {runner for row in rows for runner in row["runs_on"]} == set(RUNNERS)
    keys = "target_platform", *versions.KEYS[:3], "mlir_build"
    files = [yaml.safe_load((ROOT / f".ci_support/{row['CONFIG']}.yaml").read_text()) for row in rows]
    assert sorted([value for key in keys for value in file[key]] for file in files) == sorted(
        [config.platform, *entry[:3], kind]
        for config in configs.platforms(ROOT).values()
        for entry in versions.read(ROOT / "recipe")
        for kind in ("release", "assertions")
    )
    assert [step for step in job["steps"] if step.get("uses", "").startswith("actions/upload-artifact@")]


def toy_recipe(folder):
    """The toy, with the outputs that the workflows' own checks install."""
    shutil.copytree(ROOT / "tests/driver/toy", folder)
    shutil.copy(ROOT / "recipe/inputs_digest.py", folder)
    recipe = yaml.safe_load((folder / "recipe.yaml").read_text())
    build = {"string": '${{ "split" if mlir_build == "release" else "assertions" }}_0'}
    recipe["outputs"][1]["build"] |= build
    (folder / "python").write_text('#!/bin/sh\ngrep script "$(dirname "$0")/../result.txt"\n')
    python = 'install -D "$RECIPE_DIR/python" "$PREFIX/bin/python"'
    recipe["outputs"] += [
        {"package": {"name": "mlir-assertions"}, "build": {**build, "skip": 'mlir_build == "release"'}},
        {
            "package": {"name": "mlir-python"},
            "build": {**build, "script": python},
            "requirements": {"run": ["toy"]},
        },
        {"package": {"name": "mlir-jit", "version": "3.0.0"}, "build": {"noarch": "generic", "string": "py_0"}},
    ]
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False, width=1000))


@pytest.fixture(scope="module")
def act_program(tmp_path_factory):
    return Environment.create(tmp_path_factory.mktemp("act") / "prefix", "act ==0.2.87", ours=False).prefix / "bin/act"


@pytest.fixture
def settings(hub, tmp_path):
    """Lays out a clone with the toy recipe, and gives the variables of the machine that it is on."""
    clone = tmp_path / "clone"
    copy_code(clone)
    shutil.copytree(ROOT / ".ci_support", clone / ".ci_support")
    toy_recipe(clone / "recipe")
    files = {
        "clone/build-locally.py": DRIVER,
        "clone/examples/tosa_network.py": "import mlir_python",
        "bin/sudo": "#!/bin/sh\necho 'only a hosted runner may be cleared' >&2; exit 1",
    }
    for version in ("1.2.3", "2.0.0"):
        parts = zip(("MAJOR", "MINOR", "PATCH"), version.split("."), strict=True)
        lines = "".join(f"set(LLVM_VERSION_{part} {number})\n" for part, number in parts)
        files[f"sources/{version[0]}/cmake/Modules/LLVMVersion.cmake"] = lines
        files[f"sources/{version[0]}/mlir/CMakeLists.txt"] = "upstream\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755 if text.startswith("#!") else 0o644)
    for name in ("home", "cache", "artifacts"):
        (tmp_path / name).mkdir()
    (tmp_path / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    for command in (["init", "-b", "main"], ["add", "--all"], ["commit", "-m."]):
        git(clone, *command)
    settings = {"HOME": tmp_path / "home", "XDG_CACHE_HOME": tmp_path / "home", "PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    settings |= {"ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    settings |= {"SERVICES": tmp_path, "TOOLS": sys.prefix, "PAGES": hub.pages / "mlir"}
    settings |= {"TOY_LOG": tmp_path / "log", "TOY_SOURCES": tmp_path / "sources"}
    if bundle := os.environ.get("SSL_CERT_FILE"):
        settings["MAMBA_SSL_VERIFY"] = bundle
    return settings


@pytest.fixture
def act(act_program, settings, hub, tmp_path):
    """Runs a workflow, in which the builds in `passes` pass. Gives the driver's command lines."""
    assert {step["uses"] for job in JOBS.values() for step in job.get("steps", []) if "uses" in step} <= (
        actions.REFERENCES
    )
    options = [*actions.write(tmp_path / "actions"), *(f"--platform={runner}=-self-hosted" for runner in RUNNERS)]
    options += ["--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-", "--concurrent-jobs=1"]

    def call(event, workflow, passes=""):
        (tmp_path / "log").write_text("")
        variables = [f"--env={name}={value}" for name, value in hub.variables.items()]
        command = act_program, event, "-W", f".github/workflows/{workflow}", f"--secret=GITHUB_TOKEN={TOKEN}"
        done = run(
            *command, *options, *variables, env=settings | {"TOY_PASSES": passes}, cwd=tmp_path / "clone", check=False
        )
        (tmp_path / f"{workflow}.log").write_text(done.stdout + done.stderr)
        failed = re.findall(r"Failure - Main (.*?)(?: \[.*\])?$", done.stdout, re.MULTILINE)
        return sorted((tmp_path / "log").read_text().splitlines()), failed

    return call


@pytest.mark.slow
def test_a_pull_request_builds_each_version_and_publishes_nothing(act, hub, tmp_path):
    commands, failed = act("pull_request", "build.yml", "linux-64/2")
    assert commands == [
        "--mlir 1 --test --wheels --python 3.12",
        "--mlir 2 --test --assertions --python 3.12",
        "--mlir 2 --test --wheels --python 3.12",
    ]
    assert len(failed) == 1
    assert [path.name for path in (tmp_path / "artifacts").iterdir()] == ["built-linux-64-2"]
    assert (len(list((tmp_path / "cache").iterdir())), hub.calls) == (2, 0)


@pytest.mark.slow
def test_a_push_publishes_each_version_and_platform_that_passes(act, hub, tmp_path):
    commands, failed = act("push", "release.yml", "linux-64/1 linux-64/2 linux-aarch64/2")
    assert failed == ['./build-locally.py "$PLATFORM" --mlir "$MLIR_MAJOR" --python all'] * 5
    assert "linux-aarch64 --mlir 2 --python all --assertions" in commands
    assert {"mlir-channel.tar", "mlir-channel-assertions.tar", "WHEEL_SHA256SUMS"} < hub.files("rolling").keys()
    assert hub.tags["rolling"] == hub.tags["rolling-2"] == git(tmp_path / "clone", "rev-parse", "HEAD")
    assert hub.dispatched == [("site.yml", "main")] * 3

    assert act("workflow_dispatch", "site.yml") == ([], [])
    rows = {file.parent.name: json.loads(file.read_bytes()) for file in hub.pages.glob("mlir/*/repodata.json")}
    assert {subdir: len(index["packages.conda"]) for subdir, index in rows.items()} == {
        "noarch": 1,
        "linux-64": 10,
        "linux-aarch64": 5,
    }
    variables = {"HOME": tmp_path, "MAMBA_ROOT_PREFIX": tmp_path / "mamba"}
    command = "create", "-y", "-p", tmp_path / "user", "--override-channels", "-c", f"{hub.url}/mlir", "mlir-python"
    run(f"{sys.prefix}/bin/micromamba", *command, env=variables)
    assert "script one" in (tmp_path / "user/result.txt").read_text()


@pytest.mark.slow
def test_the_driver_adds_each_build_to_a_site(settings, hub, tmp_path):
    variables = settings | {"RUNNER_TEMP": tmp_path / "home", "TOY_PASSES": "linux-64/1 linux-64/2"}
    for major in "12":
        command = "./build-locally.py", "--mlir", major, "--site", "../pages/my site"
        said = run(*command, env=variables | {"MLIR_MAJOR": major}, cwd=tmp_path / "clone").stdout
    assert "--directory '../pages/my site'" in said
    assert re.findall(r'"mlir-python==(.*)"', said) == ["1.2.3+split.0", "2.0.0+split.0"]
    assert [len(list(hub.pages.glob(f"my site/{pattern}"))) for pattern in ("*/*.conda", "wheels/*")] == [5, 8]
