"""Every way in, and what the solver may combine."""

import json
import os
import shlex
import shutil

import pytest

from channel.installers import assert_working, channels, solve
from feedstock import summary
from feedstock.channel import address, packages
from feedstock.configs import native_platform
from support import (
    BUILD,
    CHANNEL,
    DEFAULT,
    HARNESS,
    MAJOR,
    RECIPE,
    RELEASE_ONLY,
    ROOT,
    SOVERSION,
    VERSION,
    Environment,
    run,
)

pytestmark = RELEASE_ONLY
PRIORITIES = pytest.mark.parametrize("priority", [[], ["--strict-channel-priority"]], ids=["default", "strict"])


@pytest.fixture(scope="module")
def ours(one_version):
    return channels(one_version)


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


@pytest.mark.parametrize("name", ["clone", "my clone"])
def test_the_command_that_a_build_prints(install, tmp_path, monkeypatch, name):
    folder = shutil.copytree(CHANNEL, tmp_path / name / "build_artifacts")
    monkeypatch.chdir(folder.parent)
    said = summary.describe(packages(folder), [], address(folder, tmp_path / "links"), RECIPE.specs)
    command = said.splitlines()[-1].strip()
    assert (command in (ROOT / "README.md").read_text()) == (" " not in name and RECIPE.entry == DEFAULT.entry)
    install(*shlex.split(command.replace("-n demo", "-y")), "-p", tmp_path / "e")
    assert_working(tmp_path / "e", BUILD)


def test_the_release_archive_installs_and_runs(install, tmp_path):
    run(ROOT / ".github/scripts/pack.sh", CHANNEL, tmp_path, env={"MLIR_MAJOR": MAJOR})
    (tmp_path / "ASSERTIONS_SHA256SUMS").unlink(missing_ok=True)  # test_variants.py has that archive
    assert "-channel.tar: OK" in install(ROOT / ".github/scripts/verify.sh", tmp_path).stdout


@pytest.mark.slow
@PRIORITIES
@pytest.mark.parametrize("tool", ["conda", "mamba", "micromamba"])
def test_install_into_an_environment(install, ours, newer, tmp_path, tool, priority):
    install(tool, "create", "-y", "-p", tmp_path / "e", *ours, "python=3.12")
    install(tool, "install", "-y", "-p", tmp_path / "e", *ours, "-c", newer, *priority, "mlir-python", "mlir")
    assert_working(tmp_path / "e", BUILD)


@pytest.mark.slow
@pytest.mark.parametrize("priority", ["strict", "disabled"])
def test_pixi(install, one_version, newer, tmp_path, priority):
    install("pixi", "init", "-c", one_version.as_uri(), "-c", "conda-forge", "-c", newer, cwd=tmp_path)
    manifest = tmp_path / "pixi.toml"
    manifest.write_text(manifest.read_text().replace("[workspace]", f'[workspace]\nchannel-priority = "{priority}"'))
    install("pixi", "add", "mlir-python", cwd=tmp_path)
    install("pixi", "run", "python", HARNESS, cwd=tmp_path)
    assert_working(tmp_path / ".pixi/envs/default", BUILD)


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["conda", "micromamba"])
@pytest.mark.parametrize("name", ["mlir-python", "mlir-python-bindings"])
def test_an_environment_file(install, one_version, tmp_path, tool, name):
    (tmp_path / "environment.yml").write_text(
        (ROOT / "examples/environment.yml").read_text().replace("mlir-python", name)
    )
    (tmp_path / "build_artifacts").symlink_to(one_version)
    install(tool, "env", "create", "-y", "-p", tmp_path / "e", "-f", tmp_path / "environment.yml", cwd=tmp_path)
    assert_working(tmp_path / "e", BUILD)


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["conda", "micromamba"])
@pytest.mark.parametrize("old", ["mlir-python-bindings=19.1.7", f"mlir={SOVERSION}"])
def test_moving_from_conda_forges_packages(request, install, ours, tmp_path, tool, old):
    if SOVERSION in old:
        request.getfixturevalue("stock")
    prefix = tmp_path / "e"
    install(tool, "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", "python=3.12", old)
    install(tool, "install", "-y", "-p", prefix, *ours, f"mlir-python-bindings={VERSION}", f"mlir={VERSION}")
    made = Environment(prefix)
    assert made.packages()[f"libmlir{MAJOR}"]["build"] == BUILD
    assert [
        file for record in made.packages().values() for file in record["files"] if not os.path.lexists(prefix / file)
    ] == []
    made.python(HARNESS)


@PRIORITIES
@pytest.mark.parametrize("name", ["mlir", "mlir-python-bindings"])
def test_conda_forges_names_get_ours(install, ours, newer, tmp_path, name, priority):
    builds = solve(install, tmp_path, *ours, "-c", newer, *priority, name)
    assert builds["mlir"] == builds[f"libmlir{MAJOR}"] == BUILD


@pytest.mark.parametrize(
    ("wanted", "theirs"),
    [
        (f"libmlir-runtime{MAJOR}", f"libmlir{MAJOR}={SOVERSION}=h*"),
        (f"libmlir-execution-engine{MAJOR}", f"mlir={SOVERSION}=h*"),
        ("mlir-tools", "mlir=20"),
        (f"libmlir={VERSION}={BUILD}", "mlir=19"),
        ("mlir-python", "mlir-python-bindings=19"),
        (f"mlir={VERSION}={BUILD}", "mlir-python-bindings=19"),
    ],
)
def test_packages_that_share_files_are_never_combined(request, install, ours, tmp_path, wanted, theirs):
    if SOVERSION in theirs:
        request.getfixturevalue("stock")
    arguments = *ours, "--no-channel-priority"
    assert solve(install, tmp_path, *arguments, theirs)
    assert solve(install, tmp_path, *arguments, wanted, theirs) is None
