"""Start a catalogue from the releases that a repository has already, so that their files keep their names."""

import re
import subprocess
import tempfile
from pathlib import Path

from feedstock import versions
from feedstock.errors import Failure
from feedstock.release import archives
from feedstock.release.github import GitHub
from feedstock.release.store import Store
from feedstock.site.catalogue import describe
from feedstock.site.inputs import Inputs


def _inputs(root: Path, tag: str, folder: Path) -> Inputs:
    """Those of the commit that the tag names."""
    if subprocess.call(["git", "archive", "-o", folder / "tag.tar", "--prefix=tag/", f"refs/tags/{tag}"], cwd=root):
        raise Failure(f"the release {tag} needs its tag, which this clone lacks.")
    tree = archives.unpack(folder / "tag.tar", folder)
    # `rolling` has no number: it is for the recipe's first version.
    (major, *_) = re.findall(r"\d+", tag + versions.read(root / "recipe")[0].version)
    return Inputs.read(tree, major)


def _take(store: Store, root: Path, tag: str, folder: Path) -> None:
    inputs = _inputs(root, tag, folder)
    for checksums in sorted(folder.glob("*SHA256SUMS")):
        try:
            files = archives.listed(checksums)
        except Failure as error:
            print(f"Left out of the site, from {tag}: {error}")
            continue
        channel = archives.unpack(files[0], folder) if files[0].suffix == ".tar" else folder / "none"
        found = describe(channel, (file for file in files if file.suffix == ".whl"), inputs.of)
        # The releases of two versions may each have their own build of mlir-jit.
        taken = {file.key for file in store.catalogue.files if file.name.endswith(".conda")}
        fresh = {path: file for path, file in found.items() if file.key not in taken}
        store.add(store.catalogue.settle(fresh, latest=False)[1])


def adopt(github: GitHub, store: Store, root: Path) -> None:
    permanent = [tag for tag in store.releases if re.fullmatch(r"v\d+\.\d+\.\d+-\d+", tag)]
    rolling = [tag for tag in store.releases if re.fullmatch(r"rolling(-\d+)?", tag)]
    retired: dict[str, str] = {}
    for tag in (*sorted(permanent), *sorted(rolling)):
        with tempfile.TemporaryDirectory() as folder:
            for name, asset in github.assets(store.releases[tag]).items():
                if asset["state"] == "uploaded":
                    github.download(asset, Path(folder, name))
            _take(store, root, tag, Path(folder))
            for listing in Path(folder).glob("PUBLISHED"):
                rows = (line.split() for line in listing.read_text().splitlines())
                retired |= {name: sha256 for sha256, name in rows if name.endswith(".conda")}
    if permanent or rolling:
        store.catalogue.retired = retired
        store.commit()
