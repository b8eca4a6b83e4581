"""Run pytest once for each folder of tests, on the Python that the folder needs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from feedstock import children
from feedstock.cache import ROOT

_BAD_USAGE, _NO_TESTS = 4, 5
_TAKE_A_PATH = ("-k", "-m", "--deselect", "--ignore", "--ignore-glob")


@dataclass(frozen=True)
class Suite:
    title: str
    paths: tuple[str, ...]
    """Relative to the checkout."""
    prefix: Callable[[], Path]
    """Gives the environment, and makes it if it must."""
    variables: Mapping[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()

    def selection(self, wanted: Sequence[str]) -> list[str]:
        """Its share of the files, folders and test IDs that were asked for."""
        chosen = []
        for target in wanted:
            path = Path(target.partition("::")[0])
            if any(path.is_relative_to(ROOT / own) for own in self.paths):
                chosen.append(target)
            else:
                chosen += [own for own in self.paths if (ROOT / own).is_relative_to(path)]
        return chosen


def split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """pytest's arguments, as the tests that they name, with whole paths, and all the rest."""
    wanted, options = [], []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        name, *parts = argument.split("::")
        path = Path(name).resolve()
        is_test = os.path.isdir(path) or (path.suffix == ".py" and os.path.exists(path))
        if name and is_test and path.is_relative_to(ROOT) and before not in _TAKE_A_PATH:
            wanted.append("::".join([str(path), *parts]))
        else:
            options.append(argument)
    return wanted, options


def run(suites: Sequence[Suite], arguments: Sequence[str], scratch: Path) -> int:
    """Gives the exit status. `scratch` takes the tests' files, which are too large for a `/tmp` in memory."""
    wanted, options = split(arguments)
    results = []
    scratch.mkdir(parents=True, exist_ok=True)
    for suite in suites:
        if not (selection := suite.selection(wanted or [str(ROOT)])):
            continue
        print(f"\nTesting {suite.title}", flush=True)
        programs = suite.prefix() / "bin"
        pytest: children.Command = programs / "python", "-m", "pytest", f"--basetemp={scratch / 'pytest'}"
        variables = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", **suite.variables}
        status = children.call([*pytest, *selection, *suite.options, *options], variables, cwd=ROOT)
        results.append((suite.title, status))
        if status == _BAD_USAGE or (status not in (0, _NO_TESTS) and {"-x", "--exitfirst"} & set(options)):
            break
    print()
    for title, status in results:
        verdict = {0: "passed", _NO_TESTS: "none selected"}.get(status, "FAILED")
        print(f"{verdict:14} {title}")
    statuses = {status for _, status in results} - {_NO_TESTS}
    if not statuses:
        print("No test matches those arguments.")
    return max(map(abs, statuses), default=_NO_TESTS)
