"""The conda channel in build_artifacts/."""

import asyncio
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from rattler.index import index_fs

from feedstock.errors import Failure

_SUBDIRS = ("noarch", "linux-*", "osx-*")


def packages(folder: Path, subdirs: Iterable[str] = _SUBDIRS) -> list[Path]:
    return sorted(file for subdir in subdirs for file in folder.glob(f"{subdir}/*.conda"))


def index(folder: Path, platform: str) -> None:
    for subdir in ("noarch", platform):
        (folder / subdir).mkdir(parents=True, exist_ok=True)
    # An old index would be trusted for a file that has been replaced, and other formats preferred to the new one.
    for old in folder.glob("*/*repodata*"):
        old.unlink()
    try:
        asyncio.run(index_fs(folder, write_zst=False, write_shards=False, force=True))
    except Exception as error:  # py-rattler's errors share no base class
        raise Failure(f"could not index {folder}: {error}. Remove any damaged package from it.") from None


def address(folder: Path, links: Path) -> Path:
    """A path that every installer takes for the channel in `folder`.

    mamba and micromamba cannot parse one with a space, however it is quoted, so that gets a link in `links`.
    """
    if not re.search(r"\s", str(folder)):
        return folder
    link = links / hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    if not link.is_symlink():
        links.mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder)
    return link


def _release(file: Path) -> tuple[str, ...]:
    """What the builds of one package for several Pythons have in common."""
    name, version, build = ["", "", *file.stem.rsplit("-", 2)][-3:]
    return file.parent.name, name, version, re.sub(r"^py\d+_", "", build)


def publish(built: Sequence[Path], target: Path, platform: str) -> list[str]:
    """Put `built` into the channel at `target`, which is replaced whole or not at all.

    Everything else in it stays, except builds of the same release for other Pythons: those
    came from an earlier state of the recipe. Returns their names.
    """
    target = target.resolve()
    new, old = (target.with_name(f"{target.name}.{suffix}") for suffix in ("new", "old"))
    if old.exists() and not target.exists():  # a run was killed between the two renames below
        old.rename(target)
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)

    try:
        if target.exists():
            shutil.copytree(target, new, symlinks=True, copy_function=os.link)
        releases, names = {_release(file) for file in built}, {file.name for file in built}
        replaced = [file for file in packages(new) if _release(file) in releases]
        for file in replaced:
            file.unlink()
        for file in built:
            (new / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, new / file.parent.name / file.name)  # not its mode, which is private
        index(new, platform)
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
    return [file.name for file in replaced if file.name not in names]
