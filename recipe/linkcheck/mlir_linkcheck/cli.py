"""The mlir-linkcheck command."""

import argparse
import io
import sys
from collections.abc import Sequence

from mlir_linkcheck.archives import DEFAULT_LIMIT_MB
from mlir_linkcheck.check import check_imports, check_paths
from mlir_linkcheck.report import InputError, Report, printable


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="mlir-linkcheck",
        description="Find second copies of LLVM and MLIR, missing libraries, and run paths that leave the prefix.",
        epilog="Exit status: 0 when clean, 1 with errors, 2 for bad usage or unreadable input.",
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a prefix, folder, wheel, conda package or binary; never run")
    add("--import", dest="modules", nargs="+", metavar="MODULE", help="import these in a child process, in order")
    add("--python", default=sys.executable, help="the interpreter for --import (default: this one)")
    add("--json", action="store_true", help="print the report as JSON")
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

    try:
        if options.modules:
            report = check_imports(options.modules, options.python)
        else:
            report = check_paths(options.paths, options.max_unpacked)
    except InputError as error:
        report = Report(unreadable=[str(error)])

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(report.to_json() if options.json else report.to_text())
    for problem in report.unreadable:
        print(f"mlir-linkcheck: {printable(problem)}", file=sys.stderr)
    return report.exit_status
