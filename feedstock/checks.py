"""The linters and the test suite."""

import sys

from feedstock import children
from feedstock.cache import ROOT
from feedstock.errors import Failure
from feedstock.progress import Progress

WITHOUT_BUILD = ("tests/driver", "tests/feedstock", "tests/linkcheck", "--ignore=tests/linkcheck/test_real_packages.py")


def lint(progress: Progress) -> None:
    scripts = [".ci/run"] + [
        str(path.relative_to(ROOT))
        for folder in ("recipe", "examples", ".github", "tests/feedstock")
        for path in sorted((ROOT / folder).rglob("*.sh"))
    ]
    # conda-smithy's own workflow is generated, and checked by rerendering.
    workflows = [str(path) for path in (ROOT / ".github/workflows").glob("*.yml") if path.name != "conda-build.yml"]
    linters = (
        ("ruff", "check", "--quiet"),
        ("ruff", "format", "--check", "--quiet"),
        ("mypy", "--no-error-summary"),
        ("shellcheck", "--external-sources", *scripts),
        ("actionlint", *workflows),
        ("conda-smithy", "lint"),
    )
    progress.say("Running the linters")
    if failed := [command[0] for command in linters if children.call(command, cwd=ROOT)]:
        raise Failure(f"{', '.join(dict.fromkeys(failed))} found the problems above.")


def test(*arguments: str, **environment: str) -> int:
    return children.call([sys.executable, "-m", "pytest", *arguments], environment, cwd=ROOT)
