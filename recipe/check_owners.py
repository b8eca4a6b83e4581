"""check_owners.py RECIPE LISTING: fail unless exactly one output claims each installed file."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from wcmatch import glob


def _claim(files: list[str] | Mapping[str, list[str]], context: Mapping[str, Any]) -> glob.WcMatcher[str]:
    """An output's `build.files`. A pattern may name a variable of the context."""

    def expand(patterns: Iterable[str]) -> list[str]:
        return [re.sub(r"\$\{\{ (\w+) }}", lambda name: str(context[name[1]]), pattern) for pattern in patterns]

    lists = {"include": files} if isinstance(files, list) else files
    include, exclude = expand(lists["include"]), expand(lists.get("exclude", ()))
    return glob.compile(include, exclude=exclude, flags=glob.BRACE | glob.GLOBSTAR | glob.DOTGLOB)


def faults(recipe: Mapping[str, Any], installed: Iterable[str]) -> list[str]:
    claims = {
        output["package"]["name"]: _claim(output["build"]["files"], recipe["context"])
        for output in recipe["outputs"]
        if "inherit" in output
    }
    found = []
    for path in installed:
        owners = [name for name, patterns in claims.items() if patterns.match(path)]
        if len(owners) != 1:
            found.append(f"{path} is claimed by {' and '.join(owners) or 'no package'}")
    return found


if __name__ == "__main__":
    recipe_text, listing = (Path(name).read_text() for name in sys.argv[1:])
    if problems := faults(yaml.safe_load(recipe_text), listing.splitlines()):
        sys.exit("".join(f"error: {line}\n" for line in problems) + "Correct build.files in recipe.yaml.")
