"""The mlir-linkcheck command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from mlir_linkcheck.archives import DEFAULT_LIMIT_MB
from mlir_linkcheck.check import check_imports, check_paths
from mlir_linkcheck.interruptions import exiting_on_signals
from mlir_linkcheck.report import InputError, Report, printable


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mlir-linkcheck",
        description="Find second copies of LLVM and MLIR, missing libraries, and run paths that leave the prefix.",
        epilog="Exit status: 0 without errors, 1 with errors, 2 for bad usage or unreadable input.",
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a prefix, folder, wheel, conda package or binary; never run")
    add("--import", dest="modules", nargs="+", metavar="MODULE", help="import these in a child process, in order")
    add("--python", default=sys.executable, help="the interpreter for --import (default: this one)")
    add("--json", action="store_true", help="print the report as JSON")
    add("--strict", action="store_true", help="exit with 1 for warnings too")
    add(
        "--max-unpacked",
        type=int,
        default=DEFAULT_LIMIT_MB,
        metavar="MB",
        help="refuse archives that unpack to more (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    if bool(options.paths) == bool(options.modules):
        parser.error("give either paths or --import")
    return options


def _write(stream: TextIO, text: str) -> None:
    try:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        # Python flushes the stream once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader that has seen enough does not change the verdict
            _write(sys.stderr, f"mlir-linkcheck: cannot write the report: {error.strerror}\n")
            raise SystemExit(2) from None


def _run(options: argparse.Namespace) -> int:
    try:
        if options.modules:
            report = check_imports(options.modules, options.python)
        else:
            report = check_paths(options.paths, options.max_unpacked)
    except (InputError, OSError) as error:
        report = Report(unreadable=[str(error)])

    _write(sys.stdout, f"{report.to_json() if options.json else report.to_text()}\n")
    _write(sys.stderr, "".join(f"mlir-linkcheck: {printable(problem)}\n" for problem in report.unreadable))
    return report.exit_status or int(options.strict and bool(report.warnings))


def main(arguments: Sequence[str] | None = None) -> int:
    with exiting_on_signals():
        try:
            return _run(_options(arguments))
        finally:
            _write(sys.stdout, "")  # argparse does not flush its help
