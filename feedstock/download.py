"""Fetch LLVM's release tarball: upstream's, or else Debian's."""

import http.client
import shutil
import subprocess
import urllib.request
from pathlib import Path

from feedstock.errors import Failure

_DEBIAN_SUITES = ("trixie-backports", "sid")


def from_upstream(url: str, folder: Path) -> Path:
    file = folder / url.rpartition("/")[2]
    try:
        with urllib.request.urlopen(url, timeout=20) as response, file.open("wb") as stream:
            shutil.copyfileobj(response, stream)
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"{url}: {error}") from None
    return file


def debian_name(version: str) -> str:
    return f"llvm-toolchain-{version.split('.')[0]}_{version}.orig.tar.xz"


def from_debian(version: str, folder: Path) -> Path:
    """Uses the machine's own mirror and private apt folders, so it needs no root and changes nothing."""
    if not shutil.which("apt-get"):
        raise Failure("Debian's source package: this machine has no apt-get")

    def apt(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["apt-get", *arguments], cwd=folder, capture_output=True, text=True, check=False)

    # Without release information, this works where `apt-get update` has never run.
    rows = apt("indextargets", "--no-release-info", "--format", "$(REPO_URI)").stdout.split()
    mirrors = [uri for uri in dict.fromkeys(rows) if uri.rstrip("/").endswith("/debian")]
    for name in ("parts", "lists/partial", "cache"):
        (folder / name).mkdir(parents=True)
    private = (
        "-oDir::Etc::SourceList=/dev/null",
        f"-oDir::Etc::SourceParts={folder}/parts",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}/cache",
    )
    file = folder / debian_name(version)
    problem = "apt knows no Debian mirror"
    for mirror in mirrors:
        for suite in _DEBIAN_SUITES:
            # The recipe's checksum vouches for the file, so the suite's key need not be installed.
            (folder / "parts/llvm.list").write_text(f"deb-src [trusted=yes] {mirror} {suite} main\n")
            apt(*private, "update")
            done = apt(*private, "source", "--download-only", "--tar-only", file.name.partition("_")[0])
            if done.returncode == 0 and file.exists():
                return file
            problem = done.stderr.strip().rpartition("\n")[2] if done.returncode else f"no suite has {file.name}"
    raise Failure(f"Debian's source package: {problem}")
