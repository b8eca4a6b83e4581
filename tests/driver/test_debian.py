"""The real apt, on a mirror in a folder."""

import hashlib
import shutil

import pytest

from feedstock import debian
from feedstock.errors import Failure

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="this machine has no apt")


def add_suite(mirror, suite, *versions):
    records = ""
    for version in versions:
        file = mirror / "pool" / debian.file_name(version)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(version)
        records += (
            f"Package: llvm-toolchain-1\nBinary: llvm-1\nVersion: 1:{version}-4\nDirectory: pool\n"
            f"Checksums-Sha256:\n {hashlib.sha256(file.read_bytes()).hexdigest()} {len(version)} {file.name}\n\n"
        )
    (mirror / f"dists/{suite}/main/source").mkdir(parents=True)
    (mirror / f"dists/{suite}/main/source/Sources").write_text(records)


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Fetches 1.2.3 on a machine whose one source is `uri`."""
    (tmp_path / "etc/sources.list.d").mkdir(parents=True)
    (tmp_path / "apt.conf").write_text(f'Dir::Etc "{tmp_path}/etc";\nDir::Cache "{tmp_path}";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))

    def call(uri):
        (tmp_path / "etc/sources.list").write_text(f"deb {uri} own main\n" if uri else "")
        return debian.fetch("1.2.3", tmp_path / "download")

    return call


@pytest.mark.parametrize(("listed", "suite"), [(False, "own"), (True, "testing")])
def test_only_the_exact_version_is_downloaded_from_whichever_suite_has_it(fetch, tmp_path, listed, suite):
    mirror = tmp_path / "debian"
    add_suite(mirror, "sid", "1.2.5")
    add_suite(mirror, suite, "1.2.3", "1.2.4")
    (tmp_path / "debian.list").write_text(f"copy:{mirror}\n")
    file = fetch(f"mirror+file:{tmp_path}/debian.list" if listed else f"copy:{mirror}")
    assert file.read_text() == "1.2.3"
    assert list(file.parent.glob("*.xz")) == [file]


def test_no_suite_has_the_version(fetch, tmp_path):
    add_suite(tmp_path / "debian", "sid", "1.2.5")
    with pytest.raises(Failure, match=r"no suite has llvm-toolchain-1_1\.2\.3"):
        fetch(f"copy:{tmp_path}/debian")
    assert not list(tmp_path.glob("download/*.xz"))


def test_no_mirror(fetch):
    with pytest.raises(Failure, match="apt knows no Debian mirror"):
        fetch(None)
