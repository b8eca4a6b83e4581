"""The linters."""

from pathlib import Path

from feedstock import children
from feedstock.cache import ROOT
from feedstock.errors import Failure
from feedstock.progress import Progress


def lint(progress: Progress) -> None:
    scripts = [".ci/run"] + [
        str(path.relative_to(ROOT))
        for folder in ("recipe", "examples", ".github", "tests")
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


def compiler_types(prefix: Path, cache: Path, progress: Progress) -> None:
    """mlir.jit is checked against the stubs of the bindings, which only an environment from the channel has."""
    progress.say("Checking mlir.jit's types")
    command: children.Command = [prefix / "bin/python", "-m", "mypy", "--no-error-summary", f"--cache-dir={cache}"]
    if children.call(command, cwd=ROOT / "recipe/jit"):
        raise Failure("mypy found the problems above, in recipe/jit.")
