"""Upstream's own suites, on the installed packages."""

import collections
import json
import re
import shutil

import pytest

from support import PROGRAMS

# lit itself reports tests for other hardware as unsupported. These are the only other exclusions.
EXCLUDED = {
    "needs the test dialect": re.compile(r"^(from|import) .*(python_test|PythonTest)", re.MULTILINE),
    "needs a test pass": re.compile(r"^// (RUN|DEFINE|REDEFINE):.*[\s(,\"]-{0,2}test-[a-z]", re.MULTILINE),
}


@pytest.mark.parametrize(("suite", "at_least"), [("python", 85), ("mlir-runner", 18), ("Integration", 149)])
def test_suite(developer, upstream, tmp_path, capsys, suite, at_least):
    tests = upstream / "mlir/test"
    excluded = {
        str(path.relative_to(tests)): reason
        for path in (tests / suite).rglob("*")
        for reason, pattern in EXCLUDED.items()
        if path.suffix in (".mlir", ".py") and pattern.search(path.read_text())
    }
    shutil.copy(PROGRAMS / "lit.site.cfg.py", tmp_path)
    done = developer.python(
        *(upstream / "llvm/utils/lit/lit.py", "--succinct", "--verbose", f"-Dsource={upstream}"),
        *("--filter-out", "|".join([*map(re.escape, excluded), "^$"]), "-o", tmp_path / "results.json"),
        tmp_path / suite,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-12000:] + done.stderr[-2000:]
    results = json.loads((tmp_path / "results.json").read_text())["tests"]
    counts = collections.Counter(test["code"].lower() for test in results if test["code"] != "EXCLUDED")
    with capsys.disabled():
        print(f"\nupstream's {suite}: {dict(counts + collections.Counter(excluded.values()))}")
    assert counts["pass"] >= at_least
