"""Debian's copy of LLVM's release tarball, through the machine's own apt mirrors."""

import re
import shutil
import subprocess
from pathlib import Path

from feedstock import children
from feedstock.errors import Failure

# The likeliest first: each costs a download of its index. The machine's own suites follow.
_SUITES = (
    "trixie-backports",
    "sid",
    "testing",
    "stable",
    "stable-backports",
    "oldstable",
    "oldstable-backports",
    "experimental",
)


def file_name(version: str) -> str:
    return f"llvm-toolchain-{version.split('.')[0]}_{version}.orig.tar.xz"


def _sources() -> list[tuple[str, str]]:
    """Each mirror and suite to ask."""
    # Without release information, this works where `apt-get update` has never run.
    listing = children.capture(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"])
    rows = [row.partition(" ") for row in listing.stdout.splitlines()]
    # Cloud images name a list of mirrors, as in mirror+file:/etc/apt/mirrors/debian.list.
    own = [(uri, suite) for uri, _, suite in rows if uri.rstrip("/").endswith("/debian") or uri.startswith("mirror")]
    return list(dict.fromkeys([(uri, suite) for suite in _SUITES for uri, _ in own] + own))


def _revision(records: str, name: str) -> str | None:
    """Debian's own version of the source package that has the file."""
    for record in records.split("\n\n"):
        if name in record.split() and (found := re.search(r"^Version: (\S+)$", record, re.MULTILINE)):
            return found[1]
    return None


def fetch(version: str, folder: Path) -> Path:
    """Uses private apt folders, so it needs no root and changes nothing."""
    if not shutil.which("apt-get"):
        raise Failure("Debian's source package: this machine has no apt-get")
    for name in ("parts", "lists/partial", "cache"):
        (folder / name).mkdir(parents=True)

    def apt(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        private = (
            "-oDir::Etc::SourceList=/dev/null",
            f"-oDir::Etc::SourceParts={folder}/parts",
            f"-oDir::State::Lists={folder}/lists",
            f"-oDir::Cache={folder}/cache",
        )
        return children.capture([program, *private, *arguments], cwd=folder)

    file = folder / file_name(version)
    package = file.name.partition("_")[0]
    unreachable, failed, answered = "apt knows no Debian mirror", None, False
    for mirror, suite in _sources():
        # The recipe's checksum vouches for the file, so the suite's key need not be installed.
        (folder / "parts/llvm.list").write_text(f"deb-src [trusted=yes] {mirror} {suite} main\n")
        update = apt("apt-get", "-oAPT::Update::Error-Mode=any", "update")
        if update.returncode:
            unreachable = _complaint(update)
            continue
        answered = True
        if revision := _revision(apt("apt-cache", "showsrc", "--only-source", package).stdout, file.name):
            done = apt("apt-get", "source", "--download-only", "--tar-only", "--only-source", f"{package}={revision}")
            if done.returncode == 0:
                return file
            failed = _complaint(done)
    raise Failure(f"Debian's source package: {failed or (f'no suite has {file.name}' if answered else unreachable)}")


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    return next((line for line in done.stderr.splitlines() if line.startswith("E: ")), done.stderr.strip())
