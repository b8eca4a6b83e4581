"""Upstream's own suites, on the installed packages."""

import collections
import json
import re
import shutil

import pytest

from support import PROGRAMS

# lit itself reports tests for other hardware as unsupported. All others run, and may fail only by saying this.
EXCUSES = {
    "needs the test dialect": re.compile(r"No module named '[\w.]*(python_test|PythonTest)"),
    "needs a test pass": re.compile(
        r"Unknown command line argument '--?test-|'test-[\w-]+' does not refer to a registered pass"
    ),
}


def outcome(test):
    if test["code"] in ("PASS", "UNSUPPORTED", "XFAIL"):
        return test["code"].lower()
    return next((reason for reason, pattern in EXCUSES.items() if pattern.search(test["output"])), "failed")


@pytest.mark.parametrize(("suite", "at_least"), [("python", 85), ("mlir-runner", 18), ("Integration", 149)])
def test_suite(developer, upstream, tmp_path, capsys, suite, at_least):
    shutil.copy(PROGRAMS / "lit.site.cfg.py", tmp_path)
    developer.python(
        *(upstream / "llvm/utils/lit/lit.py", "--succinct", "--ignore-fail", f"-Dsource={upstream}"),
        *("-o", tmp_path / "results.json", tmp_path / suite),
    )
    results = json.loads((tmp_path / "results.json").read_text())["tests"]
    counts = collections.Counter(map(outcome, results))
    with capsys.disabled():
        print(f"\nupstream's {suite}: {dict(counts)}")
    assert not counts["failed"], "\n".join(t["name"] + t["output"][-1500:] for t in results if outcome(t) == "failed")
    assert counts["pass"] >= at_least
