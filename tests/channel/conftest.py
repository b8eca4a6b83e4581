import pytest

from support import MAJOR, VERSION


@pytest.fixture(scope="session")
def stock(environment):
    """conda-forge's own MLIR of the same version, built with GCC."""
    return environment("stock", f"mlir =={VERSION}", f"libmlir{MAJOR}", ours=False)
