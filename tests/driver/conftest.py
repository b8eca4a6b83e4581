import shutil

import pytest

from feedstock.cache import Cache
from support import ROOT


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "cache").mkdir()
    return Cache(tmp_path / "cache")


@pytest.fixture
def checkout(tmp_path):
    """The least that passes for llvm-project 1.2.3."""
    root = tmp_path / "llvm project"
    files = {
        "cmake/Modules/LLVMVersion.cmake": "".join(
            f"set(LLVM_VERSION_{part} {number})\n" for number, part in enumerate(("MAJOR", "MINOR", "PATCH"), 1)
        ),
        "mlir/CMakeLists.txt": "upstream\n",
        "clang/unneeded.txt": "",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
    return root


@pytest.fixture
def toy(tmp_path):
    """A recipe with the real one's shape, which builds in a second."""
    folder = shutil.copytree(ROOT / "tests/driver/toy", tmp_path / "my clone/recipe")
    shutil.copy(ROOT / "recipe/inputs_digest.py", folder)
    return folder
