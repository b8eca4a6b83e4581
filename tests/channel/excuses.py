"""Decides whether a RUN line failed only for want of upstream's test dialect or test passes, which no package ships.

The cause of a failure is the line's first command that went wrong. Each error of that command needs an excuse, or
must lie in the same case of a split file as an error that has one.
"""

import re
from pathlib import Path

PASSED, FAILED = "passed", "failed"
DIALECT, PASS, LISTED = "needs the test dialect", "needs a test pass", "needs either without saying so"
EARLIER = "needs the output of an excused line"

MISSING_PASS = re.compile(
    r"Unknown command line argument '--?([\w-]+)"
    r"|'([\w-]+)' does not refer to a registered pass"
    r"|unknown pass or pass pipeline: ([\w-]+)"
)
# The test dialect includes its Python twin and its extension of the transform dialect.
MISSING_DIALECT = re.compile(
    r"[Dd]ialect [`']test' (not found|is unknown)"
    r'|[#!]"test"<(?s:.*) created with unregistered dialect'
    r'|operation being parsed with an unregistered dialect.*\n.*"test(_irdl_to_cpp)?\.'
    r"|custom op '(transform\.(\w+\.)*)?test[._][\w.]+' is unknown"
    r"|unregistered operation 'transform\.test_"
    r"|unknown type mnemonic: test_dialect_"
    r"|No module named '[\w.]*(python_test|PythonTest)"
)

# These need the test dialect or a test pass without saying so. Most allow unregistered ops, which then have no
# verifier, folder or interface. The pattern must occur in the error or in the case that it names.
UNSAID = {
    "Dialect/Bufferization/Transforms/OwnershipBasedBufferDeallocation/dealloc-function-boundaries.mlir": (
        r'unknown memory side effects.*\n.*"test\.'
    ),
    "Dialect/Bufferization/Transforms/OwnershipBasedBufferDeallocation/dealloc-region-branchop-interface.mlir": (
        r'unknown memory side effects.*\n.*"test\.'
    ),
    "Dialect/Bufferization/Transforms/one-shot-non-module-bufferize.mlir": r'"test\.symbol_scope_isolated"',
    "Dialect/Func/func-transform.mlir": r'does not reference a valid function\n.*"test\.bar"',
    "Dialect/GPU/bufferization-buffer-deallocation.mlir": r'unknown memory side effects.*\n.*"test\.',
    "Dialect/Vector/canonicalize.mlir": r'non-matching line after previous match is here\n.*"test\.constant"',
    "IR/attribute.mlir": r'"test\.\w+"',
    "IR/dynamic.mlir": r'["!#]test(\.dynamic_|_dyn\.)',
    "IR/invalid-func-op.mlir": r"invalid to use 'test\.invalid_attr'",
    "IR/invalid-ops.mlir": r"'test\.symbol_with_result' op",
    "IR/invalid.mlir": r"(Registered|Available) dialects:.* test",
    "IR/parser.mlir": r"invalid memref element type\n.*!test\.memref_element",
    "IR/pretty-locations.mlir": r"expected location attribute, but got#test\.",
    "IR/pretty-region-args.mlir": r"CHECK: test\.polyfor",
    "IR/print-op-on-diagnostic.mlir": r"invalid to use 'test\.invalid_attr'",
    "IR/print-value-users.mlir": r"CHECK: .* users: %r, %s, %p, %p_0, %q",  # The names of test.custom_result_name.
    "IR/region.mlir": r'"test\.\w+"',
    "IR/traits.mlir": r'"test\.\w+"',
    # It verifies only the expected errors, and so drops the one that names the missing test-pass-failure.
    "Pass/full_diagnostics_only_expected.mlir": r'expected error "illegal operation" was not produced',
    "Transforms/canonicalize-block-merge.mlir": r'CHECK: "test\.internal_br"',
    "Transforms/inlining-dce.mlir": r"CHECK-NOT: func private @dead_function_f",  # test.fold_to_call_op calls it.
    "Transforms/sccp.mlir": r"CHECK: return %\[\[ARG]], %\[\[ONE]]",  # After test.internal_br.
    "Transforms/test-symbol-dce.mlir": r'"test\.one_region_op"',
    "mlir-lsp-server/uri-based-registration.test": r"Dialect `func' not found",  # Compiled in with the dialect.
    "mlir-opt/commandline.mlir": r"CHECK-SAME: test\n",
    "mlir-reduce/crashop-reduction.mlir": r"operation being parsed with an unregistered dialect",
    "mlir-reduce/dce-test.mlir": r"operation being parsed with an unregistered dialect",
    "mlir-reduce/multiple-function.mlir": r"operation being parsed with an unregistered dialect",
}
# Without the test dialect upstream's own code crashes on the lines that have this text. No other crash is excused.
CRASHES = {
    # The filter asks an unregistered op for its dialect.
    "Dialect/Bufferization/Transforms/one-shot-bufferize-partial.mlir": "dialect-filter=",
    # The pattern calls a constraint that only the test dialect registers.
    "Dialect/Transform/test-pdl-extension.mlir": "--transform-interpreter",
}
# Upstream provokes this error and ignores it. It names no case, and fails no line.
HARMLESS = re.compile(r"<unknown>:0: error: conversion of memref memory space #spirv\.storage_class")

# From MLIR 22, mlir-opt reports these even if it was not asked to verify them, and they then fail no line.
UNVERIFIED = re.compile(r".*: error: expected \w+ \".*was not produced")

CASE = re.compile(r"within split at (.+?):(\d+) offset ")
PLACE = re.compile(r"(/.+?):(\d+):\d+: ")
TEMPORARY = re.compile(r"(-o[ =]|-output-file=|> ?)?(/\S+/Output/[^\s/]+\.tmp[\w.]*)")


def case_of(error, step):
    """The file and first line of the case that an error lies in, if the step has split its input."""
    if found := CASE.match(error):
        return found[1], int(found[2])
    # From MLIR 22, an error has its place in the whole file.
    if step.has("split-input-file") and (found := PLACE.match(error)) and found[1] in step.arguments:
        lines = Path(found[1]).read_text(errors="replace").splitlines()[: int(found[2])]
        return found[1], max((number for number, line in enumerate(lines, 1) if "// -----" in line), default=0)
    return None


def text_of(case):
    file, start = case
    lines = Path(file).read_text(errors="replace").splitlines(keepends=True)
    return "".join(lines[start:]).partition("// -----")[0]


class Excuses:
    def __init__(self, source):
        # A pass is a test pass if test/lib defines it. Some that ship have "test" in their names too.
        files = [file for file in source.glob("mlir/test/lib/**/*") if file.suffix in (".cpp", ".td")]
        self.test_passes = {name for file in files for name in re.findall(r'"([\w-]*test[\w-]*)"', file.read_text())}

    def for_error(self, name, error, case):
        if (missing := MISSING_PASS.search(error)) and missing[missing.lastindex] in self.test_passes:
            return PASS
        if MISSING_DIALECT.search(error):
            return DIALECT
        if name in UNSAID and re.search(UNSAID[name], error + (text_of(case) if case else "")):
            return LISTED
        return None

    def for_line(self, name, line):
        if line.crashed:
            return LISTED if name in CRASHES and CRASHES[name] in line.command else None
        # `not` hides the status of a tool that stopped for the wrong reason.
        cause = next(step for step in line.steps if step.status or (step.program == "not" and step.errors))
        ignored = (HARMLESS,) if cause.has("verify-diagnostics") else (HARMLESS, UNVERIFIED)
        cases = {error: case_of(error, cause) for error in cause.errors if not any(p.match(error) for p in ignored)}
        errors = {error: self.for_error(name, error, case) for error, case in cases.items()}
        excused = {cases[error]: excuse for error, excuse in errors.items() if excuse}
        # An excuse outside any case, such as a missing pass, stopped them all. FileCheck's errors stand alone.
        if cause.program == "FileCheck":
            covered = all(errors.values())
        else:
            covered = None in excused or all(case in excused for case in cases.values())
        return next(iter(excused.values()), None) if covered else None

    def verdicts(self, file):
        """PASSED, FAILED or the excuse, for each line of a file."""
        verdicts, unwritten = [], set()
        for line in file.lines:
            named = TEMPORARY.findall(line.command)
            written = {path for redirect, path in named if redirect}
            read = {path for _, path in named} - written
            if not line.status:
                verdict = PASSED
            elif read & unwritten and not line.crashed:
                verdict = self.for_line(file.name, line) or EARLIER
            else:
                verdict = self.for_line(file.name, line) or FAILED
            unwritten = unwritten - written if verdict in (PASSED, FAILED) else unwritten | written | read
            verdicts.append(verdict)
        return verdicts
