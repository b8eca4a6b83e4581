"""Every way in, and what the solver may combine."""

import json
import os
import shlex
import shutil
import ssl
import sys
from pathlib import Path

import pytest

from feedstock import summary
from feedstock.channel import address, packages
from feedstock.configs import native_platform
from support import BUILD, CHANNEL, HARNESS, MAJOR, ROOT, VERSION, Environment, run

URL = CHANNEL.as_uri()
CHANNELS = "--override-channels", "-c", URL, "-c", "conda-forge"
PRIORITIES = pytest.mark.parametrize("priority", [[], ["--strict-channel-priority"]], ids=["default", "strict"])


@pytest.fixture(scope="module")
def install(tmp_path_factory, environment):
    """Runs an installer with a package cache of its own and none of this machine's settings."""
    home = tmp_path_factory.mktemp("home")
    settings = {"HOME": home, "MAMBA_ROOT_PREFIX": home, "CONDA_PKGS_DIRS": home / "pkgs", "PIXI_CACHE_DIR": home}
    if bundle := os.environ.get("SSL_CERT_FILE", ssl.get_default_verify_paths().cafile):
        settings |= {"MAMBA_SSL_VERIFY": bundle, "CONDA_SSL_VERIFY": bundle}
    programs = {name: Path(sys.prefix, "bin", name) for name in ("conda", "micromamba")}

    def call(name, *arguments, **options):
        if name not in programs and isinstance(name, str):
            programs[name] = environment(name, name, ours=False).prefix / "bin" / name
        return run(programs.get(name, name), *arguments, env=settings, **options)

    yield call
    shutil.rmtree(home)


@pytest.fixture(scope="module")
def newer(tmp_path_factory):
    """A stand-in for a conda-forge that has moved on. Solving needs only its index."""
    folder = tmp_path_factory.mktemp("newer")
    for subdir, names in ((native_platform(), ["mlir", "libmlir", "mlir-python-bindings"]), ("noarch", [])):
        records = {
            f"{name}-99.1.0-0.conda": {
                "name": name,
                "version": "99.1.0",
                "build": "0",
                "build_number": 0,
                "depends": [],
            }
            for name in names
        }
        (folder / subdir).mkdir()
        (folder / subdir / "repodata.json").write_text(
            json.dumps({"info": {"subdir": subdir}, "packages.conda": records})
        )
    return folder.as_uri()


def assert_ours_and_working(prefix):
    made = Environment(prefix)
    assert {record["build"][-len(BUILD) :] for name, record in made.packages().items() if "mlir" in name} == {BUILD}
    made.python(HARNESS)


def solve(install, tmp_path, *arguments, tool="micromamba"):
    """The builds of MLIR's packages that the solver picks, or None if it finds no solution."""
    done = install(tool, "create", "--dry-run", "--json", "-y", "-p", tmp_path / "e", *arguments, check=False)
    answer = json.loads(done.stdout)
    if not answer.get("success"):
        assert answer.get("solver_problems"), done.stdout + done.stderr
        return None
    return {entry["name"]: entry["build_string"] for entry in answer["actions"]["LINK"] if "mlir" in entry["name"]}


@pytest.mark.parametrize("name", ["clone", "my clone"])
def test_the_command_that_a_build_prints(install, tmp_path, monkeypatch, name):
    folder = shutil.copytree(CHANNEL, tmp_path / name / "build_artifacts")
    monkeypatch.chdir(folder.parent)
    command = summary.describe(packages(folder), [], address(folder, tmp_path / "links")).splitlines()[-1].strip()
    assert (command in (ROOT / "README.md").read_text()) == (" " not in name)
    install(*shlex.split(command.replace("-n demo", "-y")), "-p", tmp_path / "e")
    assert_ours_and_working(tmp_path / "e")


def test_the_release_archive_installs_and_runs(install, tmp_path):
    run(ROOT / ".github/scripts/pack.sh", CHANNEL, tmp_path)
    assert "mlir-channel.tar: OK" in install(ROOT / ".github/scripts/verify.sh", tmp_path).stdout


@pytest.mark.slow
@PRIORITIES
@pytest.mark.parametrize("tool", ["conda", "mamba", "micromamba"])
def test_install_into_an_environment(install, newer, tmp_path, tool, priority):
    install(tool, "create", "-y", "-p", tmp_path / "e", *CHANNELS, "python=3.12")
    install(tool, "install", "-y", "-p", tmp_path / "e", *CHANNELS, "-c", newer, *priority, "mlir-python", "mlir")
    assert_ours_and_working(tmp_path / "e")


@pytest.mark.slow
@pytest.mark.parametrize("priority", ["strict", "disabled"])
def test_pixi(install, newer, tmp_path, priority):
    install("pixi", "init", "-c", URL, "-c", "conda-forge", "-c", newer, cwd=tmp_path)
    manifest = tmp_path / "pixi.toml"
    manifest.write_text(manifest.read_text().replace("[workspace]", f'[workspace]\nchannel-priority = "{priority}"'))
    install("pixi", "add", "mlir-python", cwd=tmp_path)
    install("pixi", "run", "python", HARNESS, cwd=tmp_path)
    assert_ours_and_working(tmp_path / ".pixi/envs/default")


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["conda", "micromamba"])
@pytest.mark.parametrize("name", ["mlir-python", "mlir-python-bindings"])
def test_an_environment_file(install, tmp_path, tool, name):
    (tmp_path / "environment.yml").write_text(
        (ROOT / "examples/environment.yml").read_text().replace("mlir-python", name)
    )
    (tmp_path / "build_artifacts").symlink_to(CHANNEL)
    install(tool, "env", "create", "-y", "-p", tmp_path / "e", "-f", tmp_path / "environment.yml", cwd=tmp_path)
    assert_ours_and_working(tmp_path / "e")


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["conda", "micromamba"])
@pytest.mark.parametrize("old", ["mlir-python-bindings=19.1.7", f"mlir={VERSION}"])
def test_moving_from_conda_forges_packages(install, tmp_path, tool, old):
    prefix = tmp_path / "e"
    install(tool, "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", "python=3.12", old)
    install(tool, "install", "-y", "-p", prefix, *CHANNELS, f"mlir-python-bindings={VERSION}", f"mlir={VERSION}")
    made = Environment(prefix)
    assert made.packages()[f"libmlir{MAJOR}"]["build"] == BUILD
    assert [
        file for record in made.packages().values() for file in record["files"] if not os.path.lexists(prefix / file)
    ] == []
    made.python(HARNESS)


@PRIORITIES
@pytest.mark.parametrize("name", ["mlir", "mlir-python-bindings"])
def test_conda_forges_names_get_ours(install, newer, tmp_path, name, priority):
    builds = solve(install, tmp_path, *CHANNELS, "-c", newer, *priority, name)
    assert builds["mlir"] == builds[f"libmlir{MAJOR}"] == BUILD


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (f"libmlir-runtime{MAJOR}", f"libmlir{MAJOR}={VERSION}=h*"),
        (f"libmlir-execution-engine{MAJOR}", f"mlir={VERSION}=h*"),
        ("mlir-tools", "mlir=20"),
        (f"libmlir={VERSION}={BUILD}", "mlir=19"),
        ("mlir-python", "mlir-python-bindings=19"),
        (f"mlir={VERSION}={BUILD}", "mlir-python-bindings=19"),
    ],
)
def test_packages_that_share_files_are_never_combined(install, tmp_path, ours, theirs):
    arguments = *CHANNELS, "--no-channel-priority"
    assert solve(install, tmp_path, *arguments, theirs)
    assert solve(install, tmp_path, *arguments, ours, theirs) is None
