"""A project that links one of upstream's test libraries is told at configure time."""

import shutil

import pytest

from support import RECIPE, run

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="this machine has no cmake")
CHECK = f'include("{RECIPE.folder}/cmake/package/MLIRAbsentTests.cmake")\n'


def configure(folder, links, *options):
    """MLIR is found twice, and in a folder below the top."""
    (folder / "tools").mkdir()
    (folder / "tools/CMakeLists.txt").write_text(f"{CHECK * 2}add_library(my-tool INTERFACE)\n{links}")
    top = "cmake_minimum_required(VERSION 3.20)\nproject(mine NONE)\nadd_subdirectory(tools)"
    (folder / "CMakeLists.txt").write_text(top)
    return run("cmake", "-S", folder, "-B", folder / "build", *options, check=False)


@pytest.mark.parametrize(
    ("item", "name"),
    [
        ("MLIRTestDialect", "MLIRTestDialect"),
        ("MLIRLinalgTestPasses", "MLIRLinalgTestPasses"),
        ("$<BUILD_INTERFACE:MLIRTestTransforms>", "MLIRTestTransforms"),
    ],
)
def test_the_message_names_the_target_and_the_remedy(tmp_path, item, name):
    done = configure(tmp_path, f"target_link_libraries(my-tool INTERFACE MLIRIR {item})")
    message = " ".join(done.stderr.split())
    assert (done.returncode, message.count(f"my-tool links {name},"), f"if(TARGET {name})" in message) == (1, 1, True)


@pytest.mark.parametrize(
    ("links", "options"),
    [
        ("if(TARGET MLIRTestDialect)\ntarget_link_libraries(my-tool INTERFACE MLIRTestDialect)\nendif()", []),
        ("target_link_libraries(my-tool INTERFACE $<$<BOOL:OFF>:MLIRTestDialect>)", []),
        ("target_link_libraries(my-tool INTERFACE MLIRTestDialect)\nadd_library(MLIRTestDialect INTERFACE)", []),
        ("target_link_libraries(my-tool INTERFACE MLIRTestDialect)", ["-DMLIR_CHECK_TEST_LIBRARIES=OFF"]),
    ],
    ids=["asked first", "under a condition", "its own", "switched off"],
)
def test_what_is_let_through(tmp_path, links, options):
    done = configure(tmp_path, links, *options)
    assert (done.returncode, done.stderr) == (0, "")
