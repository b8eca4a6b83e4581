"""Publish what one job built: first to the store and the site, and then, for linux-64, as a release."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from feedstock.errors import Failure
from feedstock.release import archives, earlier, tagged
from feedstock.release.github import GitHub
from feedstock.release.store import Store
from feedstock.site import pages
from feedstock.site.catalogue import WHEELS, File, describe
from feedstock.site.inputs import Inputs

MAIN = "refs/heads/main"


@dataclass(frozen=True)
class Run:
    github: GitHub
    root: Path
    ref: str
    commit: str
    major: str
    tag: str
    """The one tag that this version's entry in the recipe allows."""

    def __post_init__(self) -> None:
        if self.ref not in (MAIN, f"refs/tags/{self.tag}"):
            raise Failure(f"only main and this recipe's tag, {self.tag}, are released, not {self.ref}")

    def _store(self, built: Mapping[Path, File], scratch: Path) -> dict[Path, File]:
        """Publishes what is new, and overwrites each of the others with the published file that stands for it."""
        store = Store(self.github, scratch)
        if not store.catalogue.files:
            earlier.adopt(self.github, store, self.root)
        published, new = store.catalogue.settle(built, latest=self.ref == MAIN)
        if new:
            store.add(new)
            store.commit()
        print(f"Published {len(new)} files. {len(published)} were published already, and keep their content.")
        # From main, even for a tag: Pages takes deployments only from there.
        self.github.call("POST", "actions/workflows/site.yml/dispatches", ref="main")
        for path, file in published.items():
            if path.is_relative_to(scratch) and file.sha256 != built[path].sha256:
                store.fetch(file, path)
        return published | new

    def channel(self, folder: Path) -> None:
        """For the platforms that have no archives."""
        if not (built := describe(folder, (), Inputs.read(self.root, self.major).of)):
            raise Failure(f"{folder} is not a channel, or has no packages.")
        with tempfile.TemporaryDirectory() as scratch:
            self._store(built, Path(scratch))

    def release(self, dist: Path, rolling: str) -> None:
        """`dist` is what pack.sh made."""
        lists = {checksums.name: archives.listed(checksums) for checksums in sorted(dist.glob("*SHA256SUMS"))}
        inputs = Inputs.read(self.root, self.major)
        with tempfile.TemporaryDirectory() as temporary:
            scratch, assets = Path(temporary), Path(temporary, "assets")
            assets.mkdir()
            wheels = [Path(shutil.copy(wheel, scratch)) for wheel in lists.pop("WHEEL_SHA256SUMS", ())]
            channels = {name: archives.unpack(archive, scratch) for name, (archive,) in lists.items()}
            # The archive of the assertions build has the release build too.
            whole = channels.get("ASSERTIONS_SHA256SUMS", channels["SHA256SUMS"])
            files = self._store(describe(whole, wheels, inputs.of), scratch)

            for name, channel in channels.items():
                for package in channel.glob("*/*.conda"):
                    source = whole / package.relative_to(channel)
                    if channel != whole:
                        shutil.copyfile(source, package)
                    archives.relist(package, files[source])
                archives.pack(channel, assets / f"{channel.name}.tar")
                archives.write_list(assets / name, [assets / f"{channel.name}.tar"])
            if wheels:
                renamed = [path.rename(assets / file.name) for path, file in files.items() if file.subdir == WHEELS]
                archives.write_list(assets / "WHEEL_SHA256SUMS", renamed)

            notes = self._notes(list(files.values()))
            if self.ref == MAIN:
                tagged.rolling(self.github, rolling, sorted(assets.iterdir()), notes, self.commit)
            else:
                tagged.permanent(self.github, self.tag, sorted(assets.iterdir()), notes)

    def _notes(self, files: list[File]) -> str:
        lines = [
            f"MLIR {self.major}, from the recipe at {self.commit}.",
            *("", "```sh", *pages.commands(self.github.site, files, links="."), "```", ""),
            "With pip, keep the version in the command: these names are not ours on PyPI.",
            "`--find-links .` is for a folder of the wheels below.",
            "Each archive unpacks into a conda channel for linux-64; list it before conda-forge.",
        ]
        return "\n".join(lines)
