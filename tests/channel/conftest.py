import os
import shutil
import ssl
import sys
from pathlib import Path

import pytest

from support import CHANNEL, DEFAULT, MAJOR, RECIPE, ROOT, SOVERSION, Unsolvable, run


@pytest.fixture(scope="session")
def stock(environment):
    """conda-forge's own newest MLIR of the same minor version, built with GCC."""
    try:
        return environment("stock", f"mlir {SOVERSION}.*", f"libmlir{MAJOR}", ours=False)
    except Unsolvable:
        if RECIPE.entry == DEFAULT.entry:
            raise
        pytest.skip(f"conda-forge's MLIR {SOVERSION} cannot be installed from this mirror")


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def one_version(tmp_path_factory, environment):
    """The channel without MLIR's other versions, for requests that name none."""
    folder = tmp_path_factory.mktemp("one-version") / "channel"
    others = {entry.version.partition(".")[0] for entry in RECIPE.entries} - {MAJOR}
    run(sys.executable, ROOT / ".github/scripts/select_packages.py", CHANNEL, folder, "--without", *others)
    yield folder
    shutil.rmtree(folder)
