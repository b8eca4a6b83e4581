"""finish.py PREFIX SITE_PACKAGES VERSION LICENCES: make the installed bindings a normal Python package."""

import base64
import csv
import hashlib
import os
import shutil
import sys
from pathlib import Path

METADATA = """\
Metadata-Version: 2.1
Name: mlir-python
Version: {version}
Summary: MLIR's Python bindings
Home-page: https://mlir.llvm.org
License: {licences}
Requires-Dist: numpy
Requires-Dist: PyYAML
"""


def link_libraries(lib: Path, folder: Path) -> None:
    """Code written for wheels seeks the runtime libraries and the C API beside the modules."""
    for link in lib.iterdir():
        if not (link.is_symlink() and link.name.startswith(("libmlir_", "libMLIR-C."))):
            continue
        # The unversioned link belongs to `libmlir`, which need not be installed.
        target = link.resolve()
        # The versioned name lets a library that is loaded through its link find its siblings.
        for name in (link.name.replace("MLIR-C", "MLIRPythonCAPI"), target.name):
            (folder / name).symlink_to(os.path.relpath(target, folder))


def write_metadata(site: Path, version: str, licences: str) -> None:
    info = site / f"mlir_python-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(METADATA.format(version=version, licences=licences))
    (info / "INSTALLER").write_text("conda\n")
    (info / "top_level.txt").write_text("mlir\n")
    files = sorted(path for top in (site / "mlir", info) for path in top.rglob("*") if path.is_file())
    with (info / "RECORD").open("w", newline="") as stream:
        record = csv.writer(stream)
        for path in files:
            # Packaging rewrites the run paths of binaries, so those get no hash.
            digest, size = "", ""
            if not path.is_symlink() and path.suffix != ".so":
                data = path.read_bytes()
                encoded = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
                digest, size = f"sha256={encoded.decode()}", str(len(data))
            record.writerow([path.relative_to(site), digest, size])
        record.writerow([f"{info.name}/RECORD", "", ""])


def main(prefix: Path, site: Path, version: str, licences: str) -> None:
    additions = Path(__file__).parent.parent / "python"
    shutil.copytree(additions, site, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    link_libraries(prefix / "lib", site / "mlir" / "_mlir_libs")
    write_metadata(site, version, licences)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3], sys.argv[4])
