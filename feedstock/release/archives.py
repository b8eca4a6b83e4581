"""A release's own files, as pack.sh lays them out: the channel as archives, the wheels, and lists of checksums."""

import json
import tarfile
from collections.abc import Iterable
from pathlib import Path

from feedstock.errors import Failure
from feedstock.site.catalogue import File
from feedstock.wheels.store import checksum


def listed(checksums: Path) -> list[Path]:
    """The files in a list of sha256sum's, checked."""
    files = []
    for line in checksums.read_text().splitlines():
        sha256, name = line.split(maxsplit=1)
        files.append(checksums.with_name(name))
        if not files[-1].is_file() or checksum(files[-1]) != sha256:
            raise Failure(f"{name} is missing or damaged: it does not match {checksums.name}.")
    return files


def write_list(checksums: Path, files: Iterable[Path]) -> None:
    checksums.write_text("".join(f"{checksum(file)}  {file.name}\n" for file in sorted(files)))


def unpack(archive: Path, folder: Path) -> Path:
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    return folder / archive.stem


def relist(package: Path, file: File) -> None:
    """Makes a channel's index describe `package` as `file`."""
    index = json.loads(package.with_name("repodata.json").read_bytes())
    index["packages.conda"][file.name] = file.record
    package.with_name("repodata.json").write_text(json.dumps(index, sort_keys=True))


def pack(channel: Path, archive: Path) -> None:
    """The same packages give the same archive."""

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if member.isdir() else 0o644
        return member.replace(mtime=0, mode=mode, uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive, "w") as opened:
        opened.add(channel, channel.name, filter=plain)
