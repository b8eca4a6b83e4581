"""The published files, as the assets of one release for each folder, and the catalogue that lists them.

A file counts as published once a catalogue lists it. Each catalogue is a new asset, so that takes one upload.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from feedstock.errors import Failure
from feedstock.release.github import GitHub, Row
from feedstock.site.catalogue import WHEELS, Catalogue, File, newest
from feedstock.wheels.store import checksum

CAPACITY = 950
"""A release takes 1,000 assets. The rest is for those that failed runs leave."""
_CATALOGUE = "catalogue"
_NOTES = "Storage for the conda channel and the wheel index at {}. Do not edit or delete it: lock files point here."


class Store:
    def __init__(self, github: GitHub, scratch: Path) -> None:
        self._github, self._scratch = github, scratch
        self.releases = {release["tag_name"]: release for release in github.releases() if not release["draft"]}
        self._listed: dict[str, dict[str, Row]] = {}
        self.catalogue = Catalogue()
        whole = [asset for _, asset in sorted(self._assets(_CATALOGUE).items()) if asset["state"] == "uploaded"]
        self._started = bool(whole)
        if whole:
            github.download(whole[-1], scratch / "catalogue.json")
            self.catalogue = Catalogue.load(scratch / "catalogue.json")
        elif "noarch" in self.releases:
            raise Failure(
                f"the release '{_CATALOGUE}' is gone. Make it again, with the site's catalogue.json as 0.json."
            )

    def _assets(self, tag: str) -> dict[str, Row]:
        if tag not in self._listed:
            self._listed[tag] = self._github.assets(self.releases[tag]) if tag in self.releases else {}
        return self._listed[tag]

    def _delete(self, asset: Row) -> None:
        self._github.call("DELETE", f"releases/assets/{asset['id']}")

    def _upload(self, tag: str, name: str, source: Path) -> None:
        if tag not in self.releases:
            self.releases[tag] = self._github.create(tag, _NOTES.format(self._github.site), prerelease=True)
        self._github.upload(self.releases[tag], name, source)

    def fetch(self, file: File, target: Path) -> None:
        if not (asset := self._assets(file.folder).get(file.name)):
            raise Failure(f"{file.name} has been deleted from the release '{file.folder}'. Upload it again.")
        self._github.download(asset, target)
        if checksum(target) != file.sha256:
            raise Failure(f"{file.name} in the release '{file.folder}' is not the file that was published.")

    def add(self, new: Mapping[Path, File]) -> None:
        """Uploads the files. They are not published until `commit`."""
        if not self._started:  # so that files with no catalogue can only mean a lost one
            self.commit()
        for subdir in sorted({file.subdir for file in new.values()}):
            files = {path: file for path, file in new.items() if file.subdir == subdir}
            held = self.catalogue.volume(subdir)
            volume = held[0].volume if held else 1
            if len(held) + len(files) > CAPACITY:
                volume += 1
                # The index moves on to the new folder, and takes the current packages along.
                for file in newest(held) if subdir != WHEELS else ():
                    self.fetch(file, self._scratch / file.name)
                    files[self._scratch / file.name] = file
            for path, file in files.items():
                self._put(replace(file, volume=volume), path)
            self._listed.pop(self.catalogue.files[-1].folder)

    def _put(self, file: File, source: Path) -> None:
        # No catalogue lists an asset of this name, so it is what a failed run left.
        if leftover := self._assets(file.folder).get(file.name):
            self._delete(leftover)
        self._upload(file.folder, file.name, source)
        self.catalogue.files.append(file)

    def commit(self) -> None:
        earlier = sorted(self._assets(_CATALOGUE).items())
        number = max((int(Path(name).stem) for name, _ in earlier), default=0) + 1
        (self._scratch / "catalogue.json").write_bytes(self.catalogue.dump())
        self._upload(_CATALOGUE, f"{number:06}.json", self._scratch / "catalogue.json")
        self._started = True
        del self._listed[_CATALOGUE]
        # The site's workflow may be reading the one before.
        for _, asset in earlier[:-1]:
            self._delete(asset)
