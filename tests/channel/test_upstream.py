"""Upstream's own suites, on the installed packages."""

import collections
import functools
import re

import pytest

from channel.excuses import CRASHES, FAILED, PASSED, Excuses
from channel.lit_report import run_lit
from support import MAJOR, RECIPE

# The files that must pass whole. "others" is every folder of test/ that is not named here.
SUITES = {
    "21": {"python": 85, "mlir-runner": 18, "Integration": 149, "CAPI": 13, "others": 1479},
    "22": {"python": 97, "mlir-runner": 19, "Integration": 152, "CAPI": 14, "others": 1777},
}[MAJOR]
LONG = ("Integration", "others")
# Unit and the other examples test programs that only upstream's build tree has.
PARTS = {"Unit": [], "Examples": ["Examples/mlir-opt", "Examples/transform/Ch1", "Examples/transform/ChH"]}
# Where a FileCheck directive or an expected diagnostic was not met.
UNMET = re.compile(r"^.*:\d+:\d+: error: (?:[\w-]+: |expected \w+ \".*was not produced).*")


def folders(suite, upstream):
    if suite != "others":
        return [suite]
    names = sorted(path.name for path in (upstream / "mlir/test").iterdir() if path.is_dir())
    return [part for name in names if name not in SUITES for part in PARTS.get(name, [name])]


@pytest.fixture(scope="module")
def lit(developer, upstream, tmp_path_factory):
    # Some tests read LLVM's TableGen files from the source tree, which is cut down to MLIR.
    headers = upstream / "llvm/include"
    headers.symlink_to(developer.prefix / "include")
    yield lambda paths, *options: run_lit(developer, upstream, tmp_path_factory.mktemp("lit"), paths, *options)
    headers.unlink()


@pytest.fixture(scope="module")
def results(lit, upstream):
    """Runs a suite, once for all the tests that ask."""
    return functools.cache(lambda suite: lit(folders(suite, upstream)))


@pytest.mark.parametrize("suite", [pytest.param(name, marks=[pytest.mark.slow] * (name in LONG)) for name in SUITES])
def test_suite(results, upstream, capsys, suite):
    excuses, lines, failures = Excuses(upstream), collections.Counter(), []
    files = results(suite)
    for file in files:
        if file.code in ("PASS", "FAIL"):
            for line, verdict in zip(file.lines, excuses.verdicts(file), strict=True):
                lines[verdict] += 1
                if verdict == FAILED:
                    failures.append(f"{file.name}, {line.where}, failed with no excuse:\n{line.describe()}")
        elif file.code not in ("UNSUPPORTED", "XFAIL"):
            failures.append(f"{file.name} is {file.code}: {file.output}")

    codes = collections.Counter(file.code for file in files)
    with capsys.disabled():
        print(f"\nupstream's {suite}: {codes['PASS']} of {len(files)} files pass, {codes['UNSUPPORTED']} unsupported")
        print("  RUN lines: " + ", ".join(f"{verdict}: {count}" for verdict, count in lines.most_common()))
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
    assert codes["PASS"] >= SUITES[suite]


@pytest.mark.slow
def test_the_files_that_require_assertions_run_on_that_build_alone(results, upstream):
    files = (file for suite in SUITES for file in results(suite))
    needy = [file for file in files if b"REQUIRES: asserts\n" in (upstream / "mlir/test" / file.name).read_bytes()]
    assert len(needy) >= 7
    assert {file.code != "UNSUPPORTED" for file in needy} == {RECIPE.assertions}


def behaviour(line):
    """The exit status of each command, and the checks that were not met."""
    unmet = {found[0] for step in line.steps for error in step.errors if (found := UNMET.match(error))}
    return [step.status for step in line.steps], sorted(unmet)


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["mlir-runner", "Integration", "others"])
def test_conda_forges_mlir_opt_does_the_same(results, lit, stock, capsys, suite):
    """Only mlir-opt is exchanged. Excused lines count too: most cases of a split file still run."""
    tool = stock.prefix / "bin/mlir-opt"
    ours = {file.name: file for file in results(suite) if any("/bin/mlir-opt" in line.command for line in file.lines)}
    theirs = {file.name: file for file in lit(ours, f"-Dmlir-opt={tool}")}
    assert theirs.keys() == ours.keys()

    compared, differences = collections.Counter(), []
    for name, file in ours.items():
        for our, their in zip(file.lines, theirs[name].lines, strict=True):
            assert ("/bin/mlir-opt" in our.command) == (str(tool) in their.command), their.command
            if name in CRASHES and CRASHES[name] in our.command:
                continue  # Undefined behaviour, which two compilers need not share.
            compared[FAILED if our.status else PASSED] += 1
            if behaviour(our) != behaviour(their):
                differences.append(
                    f"{name}, {our.where}, differs in its exit statuses or unmet checks:\n"
                    f"ours {behaviour(our)}\n{our.describe()}\nconda-forge's {behaviour(their)}\n{their.describe()}"
                )
    with capsys.disabled():
        print(f"\nupstream's {suite}: compared {compared[PASSED]} RUN lines that pass, {compared[FAILED]} that do not")
    if differences:
        pytest.fail("\n\n".join(differences), pytrace=False)
    assert compared[PASSED]
