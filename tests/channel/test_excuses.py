"""No excuse hides a real failure: lit runs faulty tests, written here, on the installed tools."""

import shutil

import pytest

from channel.excuses import DIALECT, EARLIER, FAILED, PASS, PASSED, Excuses
from channel.lit_report import run_lit

INVALID = "func.func @f() -> i32 { return }"
NEEDS_DIALECT = '"test.op_a"() : () -> ()'
TEST_PASS = "--test-lower-to-llvm"
# Each has its RUN lines, its text and the verdicts that are due.
TESTS = {
    "later-lines-run": (
        [f"mlir-opt %s {TEST_PASS}", "mlir-opt %s | FileCheck %s", "mlir-opt %s"],
        "// CHECK: absent",
        [PASS, FAILED, PASSED],
    ),
    "earlier-command-fails": ([f"mlir-opt %s | mlir-opt {TEST_PASS}"], INVALID, [FAILED]),
    "later-command-crashes": ([f"mlir-opt %s {TEST_PASS} | sh -c 'kill -SEGV $$'"], "", [FAILED]),
    "not-a-test-pass": (["mlir-opt %s --test-scf-parallel-loop-collapsed"], "", [FAILED]),
    "not-the-test-dialect": (["mlir-opt %s"], '"other.op"() : () -> ()', [FAILED]),
    "stderr-is-piped": (["not mlir-opt %s 2>&1 | FileCheck %s"], f"// CHECK: absent\n{NEEDS_DIALECT}", [DIALECT]),
    "other-case-passes": (["mlir-opt %s --split-input-file"], f"{NEEDS_DIALECT}\n// -----\nmodule {{}}", [DIALECT]),
    "other-case-fails": (["mlir-opt %s --split-input-file"], f"{NEEDS_DIALECT}\n// -----\n{INVALID}", [FAILED]),
    "output-is-missing": (
        [f"mlir-opt %s {TEST_PASS} -o %t", "cat %t", "cat < %t", "mlir-opt %s -o %t", "FileCheck %s < %t"],
        "// CHECK: absent",
        [PASS, EARLIER, EARLIER, PASSED, FAILED],
    ),
}


@pytest.fixture(scope="module")
def verdicts(developer, upstream, tmp_path_factory):
    folder = upstream / "mlir/test/Faulty"
    folder.mkdir()
    try:
        for name, (commands, text, _) in TESTS.items():
            (folder / f"{name}.mlir").write_text("".join(f"// RUN: {command}\n" for command in commands) + text + "\n")
        files = run_lit(developer, upstream, tmp_path_factory.mktemp("lit"), [folder.name])
        excuses = Excuses(upstream)
        return {file.name: excuses.verdicts(file) for file in files}
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize("name", TESTS)
def test_verdicts(verdicts, name):
    assert verdicts[f"Faulty/{name}.mlir"] == TESTS[name][2]
