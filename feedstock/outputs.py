"""The packages that the recipe makes, each with a key that changes when it must be made again."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

_Rendered = Mapping[str, Any]


@dataclass(frozen=True)
class Package:
    path: Path
    """In a channel."""
    python: str | None
    """Its variant's value, if it is built once per Python."""
    key: str
    shared: bool
    """Whether its name is the same for every version and build of MLIR."""

    @property
    def name(self) -> str:
        return self.path.name


def _script_files(section: _Rendered) -> list[str]:
    """A script is a file's name, a mapping that may have one, or commands."""
    script = section.get("script")
    name = script.get("file") if isinstance(script, dict) else script
    return [name] if isinstance(name, str) else []


def _sources(recipe: _Rendered) -> list[str]:
    return [source["path"] for source in recipe.get("source", ()) if "path" in source] + _script_files(recipe["build"])


def _test_files(recipe: _Rendered) -> Iterator[str]:
    for test in recipe.get("tests", ()):
        yield from _script_files(test)
        files = test.get("files", {}).get("recipe", ())
        yield from files.get("include", ()) if isinstance(files, dict) else files


def _matching(files: Mapping[Path, bytes], patterns: Iterable[str]) -> dict[str, str]:
    """A pattern is a file, a folder or a glob."""
    globs = [Path(pattern).as_posix() for pattern in patterns]
    return {
        str(name): checksum.hex()
        for name, checksum in files.items()
        if any(fnmatchcase(str(name), glob) or fnmatchcase(str(name), f"{glob}/*") for glob in globs)
    }


def _siblings(recipe: _Rendered, recipes: Sequence[_Rendered], *sections: str) -> list[_Rendered]:
    """The outputs that these sections of its requirements pin, and those that they need in turn."""
    specs = [spec for section in sections for spec in recipe["requirements"].get(section, ())]
    names = {spec["pin_subpackage"]["name"] for spec in specs if isinstance(spec, dict) and "pin_subpackage" in spec}
    direct = [other for other in recipes if other["package"]["name"] in names]
    found = direct + [deeper for other in direct for deeper in _siblings(other, recipes, "build", "host", "run")]
    return [other for other in recipes if any(other is sibling for sibling in found)]


def plan(rendered: Sequence[_Rendered], files: Mapping[Path, bytes], environment: Mapping[str, str]) -> list[Package]:
    """A key covers the output's own part of the recipe, the files that it names, and what it is built on.

    A file that no output names may be read by any, so it is in every key but a shared package's.
    """
    recipes = [item["recipe"] for item in rendered]
    named = _matching(files, ["recipe.yaml", *(name for r in recipes for name in (*_sources(r), *_test_files(r)))])
    common = [
        dict(environment),
        {name: checksum for name, checksum in _matching(files, ["*"]).items() if name not in named},
        # One output checks the file lists of all.
        sorted(json.dumps(recipe["build"].get("files")) for recipe in recipes if "inherits_from" in recipe),
    ]
    packages = []
    for item in rendered:
        recipe, configuration = item["recipe"], item["build_configuration"]
        name = f"{recipe['package']['name']}-{recipe['package']['version']}-{recipe['build']['string']}.conda"
        shared = recipe["context"]["version"] not in name
        inputs = [
            {**recipe, "context": None} if shared else [common, recipe],
            _matching(files, [*_sources(recipe), *_test_files(recipe)]),
            sorted(
                json.dumps({**other, "tests": None}, sort_keys=True)
                for other in _siblings(recipe, recipes, "build", "host", "run")
            ),
            _matching(
                files, [name for other in _siblings(recipe, recipes, "build", "host") for name in _sources(other)]
            ),
        ]
        key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
        packages.append(
            Package(Path(configuration["target_platform"], name), configuration["variant"].get("python"), key, shared)
        )
    return packages
