import os
import shutil
import tarfile

import pytest

from feedstock import variables
from support import CHANNEL, PLATFORM, Environment

# Those run on a Python that has the bindings.
collect_ignore = ["bindings", "models"]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    variables.isolate()


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason="slow: run ./build-locally.py --test --all"))


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Makes an environment from the channel and conda-forge, or with ours=False from conda-forge alone."""
    if not (CHANNEL / "noarch/repodata.json").exists():
        pytest.fail("there is no channel: run ./build-locally.py --test")
    base = tmp_path_factory.mktemp("environments")
    yield lambda name, *specs, **options: Environment.create(base / name, *specs, **options)
    shutil.rmtree(base)


@pytest.fixture(scope="session")
def user(environment):
    """What a Python user has, in a folder with an awkward name."""
    extras = "llvm-openmp", "ml_dtypes", "mypy", "pip", "pytest", "scipy"
    return environment("my prefix größe", "mlir-python", "mlir-tools", *extras)


@pytest.fixture(scope="session")
def developer(environment):
    """What the author of a dialect has, with both compilers."""
    # `clangxx` itself would have to be of llvmdev's very release.
    compilers = f"gxx_{PLATFORM} 14.*", f"clangxx_impl_{PLATFORM} 21.*", "lld 21.*", f"sysroot_{PLATFORM} 2.17.*"
    return environment("developer", "mlir-python-bindings", "cmake", "ninja", "nanobind <2.13", "pybind11", *compilers)


@pytest.fixture(scope="session")
def upstream(tmp_path_factory):
    """The llvm-project that the channel was built from."""
    if "MLIR_TEST_SOURCE" not in os.environ:
        pytest.fail("MLIR_TEST_SOURCE is not set: run ./build-locally.py --test")
    folder = tmp_path_factory.mktemp("source")
    with tarfile.open(os.environ["MLIR_TEST_SOURCE"]) as archive:
        archive.extractall(folder, filter="tar")
    return folder / "llvm-project"
