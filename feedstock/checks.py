"""The linters and the test suite."""

import os
import subprocess
import sys
from collections.abc import Sequence

from feedstock.cache import ROOT
from feedstock.errors import Failure
from feedstock.progress import Progress


def _run(command: Sequence[str], **environment: str) -> int:
    return subprocess.run(command, cwd=ROOT, env={**os.environ, **environment}, check=False).returncode


def lint(progress: Progress) -> None:
    scripts = [".ci/run"] + [
        str(path.relative_to(ROOT))
        for folder in ("recipe", "examples", ".github")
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
    if failed := [command[0] for command in linters if _run(command)]:
        raise Failure(f"{', '.join(dict.fromkeys(failed))} found the problems above.")


def test(*arguments: str, **environment: str) -> int:
    return _run([sys.executable, "-m", "pytest", *arguments], **environment)
