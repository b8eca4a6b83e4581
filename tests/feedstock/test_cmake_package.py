"""What can be checked of the CMake package with no compiler."""

import shutil

import pytest

from support import RECIPE, run

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(consumer NONE)
foreach(name LLVM LLVMSupport MLIR MLIR-C MLIRExecutionEngineShared)
  add_library(${name} SHARED IMPORTED)
  set_property(TARGET ${name} PROPERTY IMPORTED_LOCATION /lib/${name})
endforeach()
set(APPLE ${FOR_APPLE})
file(TOUCH MLIRShippedTargets.cmake)
configure_file("${TEMPLATE}" "${CMAKE_SOURCE_DIR}/MLIRTargets.cmake" @ONLY)
include(MLIRTargets.cmake)
get_property(options TARGET MLIR-C PROPERTY INTERFACE_LINK_OPTIONS)
file(GENERATE OUTPUT options CONTENT "${options}")
"""


@pytest.mark.skipif(not shutil.which("cmake"), reason="this machine has no cmake")
@pytest.mark.parametrize(
    ("apple", "option"),
    [(True, "-needed_library,/lib/MLIR-C"), (False, "--push-state,--no-as-needed,/lib/MLIR-C,--pop-state")],
)
def test_a_library_that_is_linked_first_is_kept_though_unused(tmp_path, apple, option):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    template = RECIPE.folder / "cmake/package/MLIRTargets.cmake.in"
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DFOR_APPLE={apple}", f"-DTEMPLATE={template}")
    assert (tmp_path / "build/options").read_text() == f"LINKER:{option}"
