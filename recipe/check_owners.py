"""check_owners.py RECIPE LISTING: fail unless exactly one output claims each installed file."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from wcmatch import glob


def faults(recipe: Mapping[str, Any], installed: Iterable[str]) -> list[str]:
    claims = {
        output["package"]["name"]: glob.compile(
            output["build"]["files"], flags=glob.BRACE | glob.GLOBSTAR | glob.DOTGLOB
        )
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
