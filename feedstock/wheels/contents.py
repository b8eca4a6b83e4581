"""Lay out a wheel's files. The `mlir` folder becomes a small prefix, with a lib/ and a bin/."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from feedstock.wheels import linking
from feedstock.wheels.mlir_dev import names
from feedstock.wheels.toolbox import Toolbox


def site_packages(package: Path) -> Path | None:
    """Of an unpacked package. lib/python3.1 is a link."""
    folders = (package / "site-packages", *package.glob("lib/python3.??/site-packages"))
    return next(filter(Path.is_dir, folders), None)


def add_binary(file: Path, folder: Path) -> None:
    """Under the wheels' name. pack.py isolates it."""
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / names.in_wheels(file.name)
    # manylinux has no zstd. The new name is as long as the old.
    copy.write_bytes(file.read_bytes().replace(b"\0libzstd.so.1\0", f"\0{names.ZSTD}\0".encode()))
    copy.chmod(0o755)


def _add_python(toolbox: Toolbox, site: Path, libraries: Mapping[str, Path], tree: Path) -> None:
    for file in sorted(site.rglob("*")):
        name = file.relative_to(site)
        if file.is_dir() or "__pycache__" in name.parts or name.parts[0].endswith(".dist-info"):
            continue
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():
            # A versioned link only lets a library that is opened through a link find its siblings.
            if file.suffix == ".so":
                linking.forwarder(toolbox, tree / name, libraries[file.readlink().name])
        elif file.suffix == ".so":
            add_binary(file, tree / "mlir/lib" if file.name.startswith("lib") else (tree / name).parent)
        else:
            shutil.copyfile(file, tree / name)


def shared_libraries(packages: Iterable[Path]) -> dict[str, Path]:
    """Those of unpacked packages, by name."""
    return {file.name: file for package in packages for file in sorted(package.glob("lib/**/lib*.so.*"))}


def add_packages(toolbox: Toolbox, packages: Sequence[Path], libraries: Mapping[str, Path], tree: Path) -> None:
    """Copies the Python files, libraries and programs of the unpacked `packages`, whose links lead to `libraries`."""
    for package in packages:
        if site := site_packages(package):
            _add_python(toolbox, site, libraries, tree)
            continue
        for file in shared_libraries([package]).values():
            add_binary(file, tree / "mlir/lib")
        for file in sorted(package.glob("bin/*")):
            add_binary(file, tree / "mlir/bin")


def claim_namespace(tree: Path, name: str) -> None:
    """pip removes an emptied folder only along with a file of its own, and an empty `mlir` would still import."""
    namespace = tree / "mlir"
    if namespace.is_dir() and not any(map(Path.is_file, namespace.iterdir())):
        (namespace / f"{name}.txt").write_text(f"This file lets pip remove the folder if {name} is uninstalled last.\n")
