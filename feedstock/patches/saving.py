"""Commits to patches. Whatever part of a patch still says what its commit does is left as it is."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from feedstock.errors import Failure
from feedstock.patches import files
from feedstock.patches.files import File, Files
from feedstock.patches.tree import Tree

_NAME_LINE = re.compile(r"^Patch: *(.*)$", re.MULTILINE)
_DROPPED = """\
Subject: leave out {name}

This override has no diff, so MLIR {major} goes without that patch.

Upstream: fixed, or no longer applicable, in MLIR {major}.
"""


@dataclass(frozen=True)
class _Commit:
    tree: Tree
    hash: str
    name: str
    message: str
    paths: list[str]
    """Those that it changes, but for the files of src/."""

    def _is_made_by(self, diff: bytes, paths: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            files.write(Path(folder), self.tree.read(f"{self.hash}^", paths))
            done = subprocess.run(files.PATCH, cwd=folder, input=diff, capture_output=True, check=False)
            return done.returncode == 0 and files.read(Path(folder), "**/*") == self.tree.read(self.hash, paths)

    def _diff(self, path: str, old: bytes) -> bytes:
        # The old hunks may have less context, so as to fit other versions.
        start = f"diff --git a/{path} ".encode()
        kept = b"".join(part for part in re.split(rb"(?m)^(?=diff --git )", old) if part.startswith(start))
        if self._is_made_by(kept, [path]):
            return kept
        new = self.tree.git("diff-tree", "--patch", f"{self.hash}^", self.hash, "--", path)
        if re.search(rb"(?m)^\+(<{7}|>{7}) ", new):
            raise Failure(f"the commit of {self.name} leaves conflict markers in {path}.")
        return re.sub(rb"(?m)^index .*\n", b"", new)

    def patch(self, old: File | None) -> File:
        old = old or File(b"")
        message, diff = files.split(old.content)
        header = old.content.removesuffix(diff)
        if not self._is_made_by(diff, self.paths):
            diff = b"".join(self._diff(path, diff) for path in self.paths)
        if message != self.message:
            header = f"Subject: {self.message}\n".encode() + (b"\n" if diff else b"")
        return File(header + diff, old.mode)


def _require_committed(tree: Tree) -> None:
    if any(tree.folder.glob(".git/rebase-*")):
        raise Failure(f"a rebase is under way in {tree.folder}. Finish it first.")
    if not tree.git("branch", "--show-current"):
        raise Failure(f"{tree.folder} is on no branch, so later commits would be left out. Run `git switch patches`.")
    if unsaved := tree.names("status", "--porcelain", "--untracked-files=all", "--no-renames"):
        raise Failure(f"{unsaved[0][3:]} is not committed in {tree.folder}. Commit it, or remove it.")
    if tree.git("rev-list", "HEAD..upstream") or tree.git("rev-list", "--merges", "upstream..HEAD"):
        raise Failure(f"the commits in {tree.folder} are not one line from the tag `upstream`. Rebase them onto it.")


def _commits(tree: Tree, changes: dict[str, list[str]], major: str) -> Iterator[_Commit]:
    for commit, paths in changes.items():
        text = tree.git("show", "--no-patch", "--format=%B", commit).decode(errors="replace")
        names, message = _NAME_LINE.findall(files.tidy(text)), files.tidy(_NAME_LINE.sub("", text))
        if not (names or paths):
            continue
        title = f"commit {commit[:10]} ({text.splitlines()[0] if text.strip() else 'no message'})"
        if len(names) != 1 or not re.fullmatch(rf"({major}/|assertions/)?\d{{4}}-[\w.-]+\.patch", names[0]):
            raise Failure(
                f"{title} needs one line such as `Patch: 0040-name.patch`, or `Patch: {major}/0040-name.patch` for "
                "this version alone. Reword it, or squash it into the commit of a patch."
            )
        if not paths and not names[0].endswith(".override.patch"):
            raise Failure(f"{title} changes no file of upstream's. Remove its `Patch:` line.")
        yield _Commit(tree, commit, names[0], message, paths)


def _override(name: str, major: str) -> str:
    return f"{major}/{Path(name).stem}.override.patch"


def _protected(recipe: Path, major: str, named: set[str], keep_shared: bool) -> set[str]:
    """The shared patches that saving must leave as they are. `named` are the commits' patches."""
    shared = set(files.read(recipe / "patches", "*.patch", "assertions/*.patch"))
    if not keep_shared:
        # Other versions still use those that this one overrides.
        return shared - {name for name in files.series(recipe, major) if _override(name, major) not in named}
    for name in sorted(named - shared):
        if not name.startswith(f"{major}/"):
            raise Failure(f"{name} would apply to the other versions too. Name it {major}/{Path(name).name}.")
    return shared


def _patches(commits: list[_Commit], old: Files, major: str, protected: set[str]) -> Files:
    """A protected patch is overridden, where any other would be changed or deleted."""
    new: Files = {}
    for commit in commits:
        name, patch = commit.name, commit.patch(old.get(commit.name))
        if name in protected and patch != old[name]:
            name = _override(name, major)
            patch = commit.patch(old.get(name, old[commit.name]))
        if name in new:
            raise Failure(f"two commits are for {name}. Squash them, or rename one.")
        new[name] = patch
    for name in protected - new.keys():
        new[name] = old[name]
        new.setdefault(_override(name, major), File(_DROPPED.format(name=name, major=major).encode()))
    return new


def _verify(tree: Tree, recipe: Path, new: Files, major: str, paths: set[str]) -> None:
    """The build must make the very files of HEAD. Its patches must apply without those for assertions, too."""
    start, end = tree.read("upstream", paths) | files.under("src/", new), tree.read("HEAD", paths)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        files.write(folder, new)
        for kind in ("release", "assertions"):
            (folder / kind).mkdir()
            files.write(folder / kind, start)
            try:
                files.apply_patches(recipe, folder / "patches", [major, kind], cwd=folder / kind)
            except Failure as problem:
                raise Failure(f"the {kind} build, which orders patches by number, would fail:\n{problem}") from None
        made = files.read(folder / "assertions", "**/*")
    if wrong := [path for path in paths if made.get(path) != end.get(path)]:
        raise Failure(f"the build would not make {min(wrong)} as it is committed, so nothing was saved.")


def save(tree: Tree, recipe: Path, keep_shared: bool) -> list[str]:
    """Returns a line for each file that has changed. Nothing is written unless everything can be."""
    record = tree.recall()
    _require_committed(tree)
    major, old = record.major, files.of_version(recipe, record.major)
    if moved := files.digests(old).items() ^ record.digests.items():
        raise Failure(
            f"{recipe / min(moved)[0]} has changed since {tree.folder} was opened, and saving would undo that. "
            "Open a new folder, and cherry-pick your commits into it."
        )

    hashes = tree.git("rev-list", "--reverse", "upstream..HEAD").decode().split()
    changes = {commit: tree.changed(commit) for commit in hashes}
    paths = set(files.under("src/", old)).union(*changes.values())
    # What is not upstream's, or a patch's, belongs in src/, whichever commit changes it.
    theirs = {*tree.read("upstream", paths), *record.created} - files.under("src/", old).keys()
    commits = list(_commits(tree, {key: [p for p in changes[key] if p in theirs] for key in changes}, major))

    protected = _protected(recipe, major, {commit.name for commit in commits}, keep_shared or record.keep_shared)
    patches = _patches(commits, files.under("patches/", old), major, protected)
    new = {f"patches/{name}": file for name, file in patches.items()}
    new |= {f"src/{name}": file for name, file in tree.read("HEAD", paths - theirs).items()}
    _verify(tree, recipe, new, major, paths)

    written, deleted = {name: file for name, file in new.items() if old.get(name) != file}, old.keys() - new.keys()
    for name in deleted:
        (recipe / name).unlink()
    files.write(recipe, written)
    tree.remember(replace(record, digests=files.digests(files.of_version(recipe, major))))
    return [f"{'Deleted' if name in deleted else 'Wrote'} recipe/{name}" for name in sorted({*written, *deleted})]
