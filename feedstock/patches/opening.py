"""Patches to commits: upstream's source, then src/, then each patch, which a `Patch:` line names."""

import re
import shutil
import subprocess
from pathlib import Path

from feedstock.errors import Failure
from feedstock.patches import files
from feedstock.patches.tree import Record, Tree
from feedstock.recipe import Recipe


def _commit_upstream(tree: Tree, tarball: Path) -> None:
    subprocess.run(["tar", "-xmf", str(tarball), "--strip-components=1"], cwd=tree.folder, check=True)
    tree.commit("Upstream's source")
    tree.git("tag", "--force", "upstream")


def _apply(tree: Tree, name: str, diff: bytes) -> None:
    done = subprocess.run(files.PATCH, cwd=tree.folder, input=diff, capture_output=True, check=False)
    if done.returncode:
        raise Failure(
            f"{name} does not match the source. Open the version that it was written for, and rebase with --onto.\n"
            + (done.stdout + done.stderr).decode(errors="replace")
        )


def _commit_patches(tree: Tree, recipe: Recipe, major: str) -> list[str]:
    """Returns the files that the patches create."""
    ours, created = files.read(recipe.folder / "src", "**/*"), []
    files.write(tree.folder, ours)
    tree.commit("Our own sources, from recipe/src")
    for name in files.series(recipe.folder, recipe.major):
        message, diff = files.split((recipe.folder / "patches" / name).read_bytes())
        _apply(tree, name, diff)
        tree.commit(f"{message}\n\nPatch: {re.sub(f'^{recipe.major}/', f'{major}/', name)}")
        if edited := ours.keys() & tree.changed("HEAD"):
            raise Failure(f"{name} edits {min(edited)}, which is ours. Make that change in recipe/src.")
        created += tree.changed("HEAD", "--diff-filter=A")
    return created


def create(tree: Tree, recipe: Recipe, tarball: Path, major: str, keep_shared: bool) -> None:
    """The commits are those of the recipe's version, but will be saved for `major`."""
    digests = files.digests(files.of_version(recipe.folder, major))
    tree.folder.mkdir(parents=True)
    try:
        tree.initialise()
        _commit_upstream(tree, tarball)
        tree.remember(Record(major, keep_shared, digests, _commit_patches(tree, recipe, major)))
    except BaseException:
        shutil.rmtree(tree.folder)
        raise


def rebase(tree: Tree, tarball: Path) -> list[str]:
    """Moves the commits onto another source. Returns the files whose conflicts have stopped that."""
    tree.git("checkout", "--detach", "upstream")
    tree.git("rm", "-r", "--quiet", ".")
    _commit_upstream(tree, tarball)
    try:
        # A patch drops out if upstream now has its change. An override that never had one stays.
        tree.git("rebase", "--empty=drop", "--keep-empty", "--onto=upstream", "upstream^", "patches")
    except Failure:
        if conflicts := tree.names("diff", "--name-only", "--diff-filter=U"):
            return conflicts
        raise
    return []
