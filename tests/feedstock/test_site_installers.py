"""Each installer, over HTTP, against the site in a folder and the site on Pages."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from feedstock.release import hosting
from feedstock.site import pages
from feedstock.site.catalogue import Catalogue
from standins import packages
from support import Environment, run

SLOW = pytest.mark.slow
MORE = "mamba", "pip", "pixi", "uv"
"""The installers that the tools lack."""


@pytest.fixture(scope="module")
def installers(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installers") / "prefix"
    Environment.create(prefix, *MORE, "python 3.13.*", ours=False)
    yield prefix / "bin"
    shutil.rmtree(prefix)


@pytest.fixture
def user(request, tmp_path):
    """Runs an installer in a folder that is also its home, so each folder is another machine."""

    def call(name, tool, *arguments, **options):
        home = tmp_path / name
        home.mkdir(exist_ok=True)
        tools = request.getfixturevalue("installers") if tool in MORE else Path(sys.prefix, "bin")
        variables = {"HOME": home, "XDG_CACHE_HOME": home, "MAMBA_ROOT_PREFIX": home, "CONDA_PKGS_DIRS": home / "pkgs"}
        variables |= {"PIXI_HOME": home / "cache/home", "PIXI_CACHE_DIR": home / "cache"}
        variables |= {"PATH": f"{tools}:/usr/bin:/bin", "UV_PYTHON": sys.executable}
        return run(tools / tool, *arguments, env=variables, cwd=home, **options)

    return call


@pytest.fixture(params=["folder", "pages"])
def release(request, repository, hub, monkeypatch):
    """Publishes a build, and gives the site's address. Pages has room for one build's copies."""

    def publish(*arguments, **options):
        repository.build(*arguments, assertions=True, **options)
        if request.param == "folder":
            repository.site()
        else:
            room = sum(file.stat().st_size for file in repository.channel.rglob("*.conda"))
            monkeypatch.setattr(hosting, "BUDGET", room)
            repository.publish().deploy()
        return f"{hub.url}/mlir"

    return publish


def create(user, tool, address, prefix, spec):
    """With the index in the installer's cache, but no package."""
    user("author", tool, "create", "-y", "-p", prefix, "--override-channels", "-c", address, spec)
    for cached in (prefix.parent / "author/pkgs").rglob("mlir-*"):
        shutil.rmtree(cached) if cached.is_dir() else cached.unlink()
    return (prefix / "mlir-python").read_text()


@pytest.mark.parametrize("tool", ["micromamba", pytest.param("mamba", marks=SLOW), pytest.param("conda", marks=SLOW)])
def test_conda_and_its_explicit_file(release, user, tmp_path, tool):
    address = release("first")
    assert create(user, tool, address, tmp_path / "cold", "mlir-python") == "first"
    assert create(user, tool, address, tmp_path / "warm", "mlir-python") == "first"
    export = ("list",) if tool == "conda" else ("env", "export")
    (tmp_path / "lock.txt").write_text(
        user("author", tool, *export, "-p", tmp_path / "warm", "--explicit", "--md5").stdout
    )

    release("second", 8, jit="3.0.1")
    user("reader", tool, "create", "-y", "-p", tmp_path / "locked", "--file", tmp_path / "lock.txt")
    assert [(tmp_path / "locked" / name).read_text() for name in ("mlir-python", "mlir-jit")] == ["first"] * 2
    shutil.rmtree(tmp_path / "author")
    assert create(user, tool, address, tmp_path / "older", "mlir-python=1.2.3=split_7") == "first"
    assert create(user, tool, address, tmp_path / "newer", "mlir-python") == "second"


@SLOW
@pytest.mark.parametrize("version", ["1.5", "2.3"])
def test_a_mamba_that_reads_no_shards_gets_the_current_build(release, user, tmp_path, version):
    tool = Environment.create(tmp_path / "old", f"micromamba {version}.*", ours=False).prefix / "bin/micromamba"
    release("first")
    address = release("second", 8)
    assert [create(user, tool, address, tmp_path / name, "mlir-python") for name in ("cold", "warm")] == ["second"] * 2


@SLOW
def test_pixi_and_its_lock_file(release, user, tmp_path):
    user("author", "pixi", "init", "-c", release("first"))
    user("author", "pixi", "add", "mlir-python")
    release("second", 8, jit="3.0.1")
    for name, files, content in (("reader", "pixi.*", "first"), ("newcomer", "pixi.toml", "second")):
        (tmp_path / name).mkdir()
        for file in (tmp_path / "author").glob(files):
            shutil.copy(file, tmp_path / name)
        user(name, "pixi", "install", *["--locked"] * (name == "reader"))
        assert (tmp_path / name / ".pixi/envs/default/mlir-python").read_text() == content


@pytest.fixture
def pypi(hub):
    """An index on which a stranger has our names, with the same versions and with higher ones."""
    for name, versions in (("mlir_python", ("1.2.3", "99")), ("mlir_jit", ("3.0.0", "3.0.1", "99"))):
        for version in versions:
            packages.wheel(hub.pages / "pypi" / name.replace("_", "-"), name, version, "a stranger's")
    return f"{hub.url}/pypi"


def modules(folder):
    return {file.stem: file.read_text().split('"')[1] for file in folder.glob("mlir_*.py")}


@SLOW
@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]], ids=["pip", "uv"])
def test_the_printed_pip_command_and_a_file_with_hashes(release, user, hub, pypi, tmp_path, tool):
    def install(name, *arguments):
        user(name, *tool, "install", "--index-url", pypi, "--target", "target", *arguments)
        return modules(tmp_path / name / "target")

    address = release("first")
    printed = pages.commands(address, Catalogue.load(hub.pages / "mlir/catalogue.json").files)[-1]
    _, _, *source, pin = shlex.split(printed)
    assert install("careless", "mlir-python") == {"mlir_python": "a stranger's"}
    assert install("author", *source, pin) == {"mlir_python": "first", "mlir_jit": "first"}
    compiling = "pip", "compile", "-", "--generate-hashes", "--index-url", pypi, *source
    (tmp_path / "lock.txt").write_text(user("author", "uv", *compiling, input=pin).stdout)

    # Each mlir-jit gives mlir-python another wheel of the same version. Their digests are in no order.
    for content, jit in (("second", "3.0.1"), ("third", "3.0.2")):
        release(content, jit=jit)
        assert install(content, *source, pin) == {"mlir_python": content, "mlir_jit": content}
    locked = install("reader", *source, "--require-hashes", "-r", tmp_path / "lock.txt")
    assert locked == {"mlir_python": "first", "mlir_jit": "first"}


@SLOW
def test_uvs_lock_file(release, user, pypi, tmp_path):
    project = {"name": "p", "version": "1", "requires-python": ">=3.10", "dependencies": ["mlir-python==1.2.3+split.7"]}
    lines = ["[project]", *(f"{key} = {json.dumps(value)}" for key, value in project.items())]
    lines += ["[tool.uv]", f'index-url = "{pypi}"', f'extra-index-url = ["{release("first")}/simple"]']
    for name in ("author", "reader"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "pyproject.toml").write_text("\n".join(lines))
    user("author", "uv", "lock")
    shutil.copy(tmp_path / "author/uv.lock", tmp_path / "reader")
    release("second", jit="3.0.1")
    user("reader", "uv", "sync", "--locked")
    (installed,) = tmp_path.glob("reader/.venv/lib/python*/site-packages")
    assert modules(installed) == {"mlir_python": "first", "mlir_jit": "first"}
