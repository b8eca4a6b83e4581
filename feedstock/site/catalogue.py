"""The record of every published file. It only grows, so a file keeps its address and its content."""

import email
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from feedstock.errors import Failure
from feedstock.wheels.store import checksum

WHEELS = "wheels"
_BUILD_TAG = re.compile(r"-\d+(h[0-9a-f]{12})-")


@dataclass(frozen=True)
class File:
    subdir: str
    """A platform, `noarch` or `wheels`."""
    name: str
    inputs: str
    """From inputs.py, or empty if they are not known."""
    record: Mapping[str, Any]
    """A package's row in repodata.json. A wheel's has `sha256`, `size` and `requires_python`."""
    volume: int = 1
    """A folder that can take no more files is followed by another."""

    @property
    def sha256(self) -> str:
        return str(self.record["sha256"])

    @property
    def folder(self) -> str:
        return self.subdir if self.volume == 1 else f"{self.volume}/{self.subdir}"

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def key(self) -> str:
        """What an installer asks for. Our wheels of one version and Python differ only in their build tags."""
        return f"{self.subdir}/{_BUILD_TAG.sub('-', self.name) if self.subdir == WHEELS else self.name}"


def _describe_wheel(wheel: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(wheel) as archive:
            (name,) = (name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
            python = email.message_from_bytes(archive.read(name)).get("Requires-Python", "")
    except (zipfile.BadZipFile, ValueError):
        raise Failure(f"{wheel} is not a wheel. Remove it, or build it again.") from None
    return {"sha256": checksum(wheel), "size": wheel.stat().st_size, "requires_python": python}


def describe(channel: Path, wheels: Iterable[Path], inputs: Callable[[Path], str]) -> dict[Path, File]:
    """The packages that the channel's index lists, and the wheels."""
    found = {}
    for index in sorted(channel.glob("*/repodata.json")):
        rows = json.loads(index.read_bytes())["packages.conda"]
        for path in (index.with_name(name) for name in rows):
            found[path] = File(index.parent.name, path.name, inputs(path), rows[path.name])
            if checksum(path) != found[path].sha256:
                raise Failure(f"{path} is not the file that its channel's index describes. Build it again.")
    return found | {path: File(WHEELS, path.name, inputs(path), _describe_wheel(path)) for path in sorted(wheels)}


def newest(packages: Iterable[File]) -> list[File]:
    """The last build of each package, for each platform, major version, Python and variant."""
    chosen = {}
    for file in sorted(packages, key=lambda file: (_numbers(file), file.record["build_number"])):
        kind = re.sub(r"(\.\d+\.\d+)?_\d+$", "", file.record["build"])
        chosen[file.subdir, file.record["name"], _numbers(file)[0], kind] = file
    return list(chosen.values())


def _numbers(package: File) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", package.record["version"])]


def _refusal(paths: Iterable[str]) -> Failure:
    names = "\n".join(paths)
    text = f"these were published with other content. Raise the build number in conda_build_config.yaml.\n{names}"
    if "/mlir-jit-" in names:
        text += "\nFor mlir-jit, raise its version instead, in recipe/recipe.yaml and recipe/jit/pyproject.toml."
    return Failure(text)


@dataclass
class Catalogue:
    files: list[File] = field(default_factory=list)
    """The oldest first."""
    retired: dict[str, str] = field(default_factory=dict)
    """The checksums of packages that a rolling release once had, and whose names stay taken."""

    @classmethod
    def load(cls, file: Path) -> "Catalogue":
        try:
            stored = json.loads(file.read_bytes())
            return cls([File(**row) for row in stored["files"]], stored["retired"])
        except (ValueError, KeyError, TypeError) as error:
            raise Failure(f"{file} is not the catalogue of a site: {error!r}") from None

    def dump(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def volume(self, subdir: str) -> list[File]:
        """The files of the folder that is being filled. A channel's index can name only one folder."""
        files = [file for file in self.files if file.subdir == subdir]
        return [file for file in files if file.volume == files[-1].volume]

    def settle(self, built: Mapping[Path, File], latest: bool = True) -> tuple[dict[Path, File], dict[Path, File]]:
        """Divides `built` into those that a published file stands for, each with that file, and the new ones.

        A name that was published from other inputs is refused, except a wheel's that has our build tag. Such a wheel
        gets the next number in its tag, since installers take the highest. With `latest`, only the highest may stand
        for a wheel, so that undoing a change reaches users too.
        """
        history: dict[str, list[File]] = {}
        for file in self.files:
            history.setdefault(file.key, []).append(file)
        published, new, refused = {}, {}, []
        for path, file in built.items():
            earlier = history.get(file.key, [])
            usable = earlier[-1:] if latest and file.inputs else earlier
            same = [old for old in usable if old.sha256 == file.sha256 or "" != old.inputs == file.inputs]
            if same:
                published[path] = same[-1]
            elif file.subdir == WHEELS and _BUILD_TAG.search(file.name):
                new[path] = replace(file, name=_BUILD_TAG.sub(rf"-{len(earlier)}\1-", file.name))
            elif earlier and not file.inputs:
                published[path] = earlier[-1]
            elif earlier or self.retired.get(file.key, file.sha256) != file.sha256:
                refused.append(file.key)
            else:
                new[path] = file
        if refused:
            raise _refusal(refused)
        return published, new
