"""The command line: `python -m feedstock.patches open FOLDER`, and `save FOLDER`."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from feedstock import source
from feedstock.cache import ROOT, Cache
from feedstock.errors import Failure, reporting
from feedstock.patches import opening, saving
from feedstock.patches.tree import Tree
from feedstock.recipe import Recipe


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m feedstock.patches", description="Edit or rebase patches with git.")
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("open", help="unpack the source, with a git commit for each patch").add_argument
    add("folder", type=Path, help="a new folder for the work tree")
    add("--mlir", metavar="MAJOR", help="take this version's source and patches (default: the recipe's first)")
    add("--source", type=Path, metavar="PATH", help="an llvm-project tarball or checkout, in place of the download")
    add("--onto", metavar="NEW", help="then rebase onto another version: a tarball, a checkout, or an entry's major")
    add = commands.add_parser("save", help="write the commits back to recipe/patches and recipe/src").add_argument
    add("folder", type=Path, help="a folder that `open` made")
    add("--keep-shared", action="store_true", help="write overrides, and change no shared patch (implied by --onto)")
    return parser.parse_args(arguments)


def _source(recipe: Recipe, given: Path | None, store: Path) -> Path:
    if given:
        return source.obtain(recipe, given, store).file
    cache = Cache.locate()
    with cache.lock():
        return source.obtain(recipe, None, cache.sources).file


def _new_source(recipe: Path, onto: str, store: Path) -> tuple[Path, str]:
    """The tarball, and its major version."""
    if onto.isdigit() and not Path(onto).exists():
        return _source(Recipe(recipe, wanted=onto), None, store), onto
    if not Path(onto).exists():
        raise Failure(f"--onto {onto} does not exist. Give a tarball, a checkout, or the major version of an entry.")
    found, version = source.of_any_version(Path(onto), store)
    return found.file, version.partition(".")[0]


def _open(chosen: argparse.Namespace, recipe: Recipe) -> int:
    if chosen.folder.exists():
        raise Failure(f"{chosen.folder} exists, and may hold work. Give a new folder.")
    if chosen.source and not chosen.source.exists():
        raise Failure(f"--source {chosen.source} does not exist. Give a tarball or an llvm-project checkout.")
    tree = Tree(chosen.folder.resolve())
    with tempfile.TemporaryDirectory() as store:
        new, major = _new_source(recipe.folder, chosen.onto, Path(store)) if chosen.onto else (None, recipe.major)
        if major != recipe.major and any(recipe.folder.glob(f"patches/{major}/*.patch")):
            raise Failure(f"MLIR {major} has patches already. Open them with --mlir {major}, or delete them first.")
        opening.create(tree, recipe, _source(recipe, chosen.source, Path(store)), major, keep_shared=bool(new))
        conflicts = opening.rebase(tree, new) if new else []
    if conflicts:
        print(f"The rebase in {chosen.folder} stopped at conflicts in:", *conflicts, sep="\n  ")
        print("Resolve them, `git add` them and run `git rebase --continue`; `git rebase --skip` drops the patch.")
    else:
        print(f"{chosen.folder} has a commit for each patch, after the tag `upstream`.")
    print(f"Write the commits back with: python -m feedstock.patches save {chosen.folder}")
    return 1 if conflicts else 0


def main(arguments: Sequence[str], recipe: Path) -> int:
    chosen = _parse(arguments)
    if chosen.command == "open":
        return _open(chosen, Recipe(recipe, wanted=chosen.mlir))
    print("\n".join(saving.save(Tree(chosen.folder.resolve()), recipe, chosen.keep_shared)) or "Nothing has changed.")
    return 0


if __name__ == "__main__":
    sys.exit(reporting(lambda: main(sys.argv[1:], ROOT / "recipe")))
