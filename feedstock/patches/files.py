"""The files of the recipe that make a version's source: patches/ and src/."""

import hashlib
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from feedstock.errors import Failure

# As in apply_patches.sh, and for a patch on the standard input.
PATCH = ("patch", "--strip=1", "--fuzz=0", "--force", "--no-backup-if-mismatch")


class File(NamedTuple):
    content: bytes
    mode: str = "100644"
    """As git writes it."""


Files = dict[str, File]


def read(folder: Path, *patterns: str) -> Files:
    paths = (path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file())
    return {
        name.as_posix(): File(path.read_bytes(), "100755" if path.stat().st_mode & 0o100 else "100644")
        for path in paths
        if "__pycache__" not in (name := path.relative_to(folder)).parts
    }


def write(folder: Path, files: Files) -> None:
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(0o755 if file.mode == "100755" else 0o644)


def under(prefix: str, files: Files) -> Files:
    return {name.removeprefix(prefix): file for name, file in files.items() if name.startswith(prefix)}


def of_version(recipe: Path, major: str) -> Files:
    return read(recipe, "src/**/*", *(f"patches/{folder}/*.patch" for folder in (".", major, "assertions")))


def digests(files: Files) -> dict[str, str]:
    return {name: hashlib.sha256(file.mode.encode() + file.content).hexdigest() for name, file in files.items()}


def apply_patches(recipe: Path, patches: Path, folders: list[str], *options: str, cwd: Path | None = None) -> str:
    """Runs the build's own script on the shared patches and those in `folders`."""
    arguments = recipe / "apply_patches.sh", *options, patches, *(patches / folder for folder in folders)
    done = subprocess.run(["bash", *map(str, arguments)], cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(done.stderr.strip().replace("error: ", ""))
    return done.stdout


def series(recipe: Path, major: str) -> list[str]:
    """The patches of the assertions build, in order, by their paths in patches/."""
    return apply_patches(recipe, recipe / "patches", [major, "assertions"], "--list").splitlines()


def tidy(message: str) -> str:
    """With the white space that git keeps when a message is edited."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in message.split("\n"))).strip()


def split(patch: bytes) -> tuple[str, bytes]:
    """The header, as a commit's message, and the diff."""
    header = re.split(rb"(?m)^(?:diff --git|---) ", patch, maxsplit=1)[0]
    return tidy(header.decode("utf-8-sig", "replace").removeprefix("Subject: ")), patch[len(header) :]
