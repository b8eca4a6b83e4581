"""The site for GitHub Pages, which takes 1 GB and cannot redirect. Its indexes point at the store (CEP 15's base_url).

mamba 2 forgets base_url when it reads repodata.json again from its own cache, and then asks the site for the package.
It keeps that of a sharded index (CEP 16), so the site has one. mamba 1 knows neither. For the releases of mamba that
read no shards, the site also has copies of as many packages as fit.
"""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgpack  # type: ignore[import-untyped]
import zstandard

from feedstock.errors import Failure
from feedstock.release.github import GitHub
from feedstock.release.store import Store
from feedstock.site import pages
from feedstock.site.catalogue import File, newest

BUDGET = 800_000_000
"""Bytes, for the copies."""
_RECENT = 150


def _packed(value: object) -> bytes:
    return zstandard.compress(msgpack.packb(value))


def _shards(packages: Sequence[File], store: str) -> Iterator[tuple[str, bytes]]:
    """Of one folder's packages."""
    subdir, names = packages[0].subdir, {}
    rows: dict[str, dict[str, Any]] = {}
    shards: dict[str, list[bytes]] = {}
    for number, file in enumerate(packages, 1):
        name, hashes = file.record["name"], {key: bytes.fromhex(file.record[key]) for key in ("md5", "sha256")}
        rows.setdefault(name, {})[file.name] = {**file.record, **hashes}
        shard = _packed({"packages": {}, "packages.conda": rows[name]})
        names[name] = hashlib.sha256(shard).digest()
        # Clients keep an index for ten minutes, so the shards that the last files have replaced must stay.
        shards[name] = [*shards.get(name, ()), shard] if number > len(packages) - _RECENT else [shard]
    for shard in chain(*shards.values()):
        yield f"{subdir}/shards/{hashlib.sha256(shard).hexdigest()}.msgpack.zst", shard
    info = {"subdir": subdir, "base_url": f"{store}/{packages[0].folder}/", "shards_base_url": "./shards/"}
    yield f"{subdir}/repodata_shards.msgpack.zst", _packed({"version": 1, "info": info, "shards": names})


def _copies(packages: Sequence[File]) -> Iterator[File]:
    """The current builds come first, linux-64's at their head, and then the older ones from the last backwards."""
    current = {file.path for file in newest(packages)}

    def rank(file: File) -> tuple[bool, ...]:
        if file.path not in current:
            return (True,)
        return False, file.subdir not in ("noarch", "linux-64"), "assertions" in file.record["build"]

    room, backwards = BUDGET, packages[::-1]
    for file in sorted(backwards, key=rank):
        if (room := room - file.record["size"]) < 0:
            return
        yield file


def write(github: GitHub, site: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(github, Path(scratch))
    catalogue = store.catalogue
    if not catalogue.files:
        raise Failure("nothing has been published yet. Run the Release workflow, which starts this one.")
    volumes = [files for subdir in pages.subdirs(catalogue) if (files := catalogue.volume(subdir))]
    shards = (shard for files in volumes for shard in _shards(files, github.downloads))
    site.mkdir()
    for name, content in (*pages.render(catalogue, github.site, github.downloads), *shards):
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(content)
    (site / "catalogue.json").write_bytes(catalogue.dump())
    listed = {file.path for files in volumes for file in files}
    for file in _copies([file for file in catalogue.files if file.path in listed]):
        store.fetch(file, site / file.subdir / file.name)
