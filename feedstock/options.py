"""The command line."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

DEFAULT_PYTHON = "3.12"

_EPILOG = """\
The config is a platform, as the names in .ci_support/ start, such as linux_64_
(default: this machine's).

The packages land in build_artifacts/. Install from there with
  micromamba create -n demo -c ./build_artifacts -c conda-forge mlir-python
--wheels prints the command for pip.

With --test or --lint, further arguments go to pytest, as in
  build-locally.py --test recipe/jit -k matmul -x

Tools, source and compiler caches are kept in $XDG_CACHE_HOME/mlir-feedstock
(default ~/.cache). docs/performance.md says how long a build takes.
"""


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="build-locally.py",
        description="Compile MLIR once, then package, test and index it. Needs no Docker, root or conda.",
        usage="%(prog)s [config] [options] [pytest's arguments]",
        epilog=_EPILOG,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--filter", metavar="GLOB", help="choose among the configs that match, such as 'linux*'")
    add(
        "--python",
        action="append",
        metavar="X.Y",
        help=f"build mlir-python for this Python; repeatable, or 'all' (default: {DEFAULT_PYTHON})",
    )
    add("--mlir", metavar="MAJOR", help="build this major version of MLIR, such as 22 (default: 21)")
    add("--assertions", action="store_true", help="build the variant with assertions, which `mlir-assertions` installs")
    add("--source", type=Path, metavar="PATH", help="an llvm-project tarball or checkout, in place of the download")
    add(
        "--wheels",
        action="store_true",
        help="also repackage as wheels, in wheelhouse/; with no --python, for the Python that runs this as well",
    )
    add("--site", type=Path, metavar="DIR", help="also add the packages and wheels to a static web site in this folder")
    add("--test", action="store_true", help="run the linters, build if needed, and run the test suite")
    add("--all", action="store_true", help="with --test: add the slow checks that download other projects")
    add("--lint", action="store_true", help="run only the linters and the tests that need no build")
    add("--dev", action="store_true", help="build if needed, and make .dev/, with mlir.jit and mlir-linkcheck editable")
    add("--benchmark", action="store_true", help="build if needed, and measure the packages beside their peers")
    add("--debug", action="store_true", help="set up one output's source and environments for a shell; build nothing")
    add("--output-id", metavar="NAME", help="with --debug: a package's name or a glob (default: the compile itself)")
    options, rest = parser.parse_known_args(arguments)
    testing = options.test or options.lint
    is_config = rest and not rest[0].startswith("-") and (not testing or re.fullmatch(r"[a-z]+[-_]\w*64_?", rest[0]))
    options.config = rest.pop(0) if is_config else None
    options.pytest = [argument for argument in rest if argument != "--"]
    if options.pytest and not testing:
        parser.error(f"unrecognized arguments: {' '.join(options.pytest)}")
    if options.all and not options.test:
        parser.error("--all needs --test")
    if options.output_id and not options.debug:
        parser.error("--output-id needs --debug")
    if sum((options.test, options.lint, options.dev, options.benchmark, options.debug)) > 1:
        parser.error("choose one of --test, --lint, --dev, --benchmark and --debug")
    if options.wheels and (options.lint or options.debug):
        parser.error("--wheels needs a build, which --lint and --debug do not make")
    if options.assertions and (options.wheels or options.benchmark or options.lint):
        parser.error("--wheels, --benchmark and --lint are for the release build only; leave out --assertions")
    if options.site and (testing or options.debug):
        parser.error("--site publishes for good, so it does not go with --test, --lint or --debug. Run it after them")
    options.wheels |= bool(options.site) and sys.platform == "linux" and not options.assertions
    return options
