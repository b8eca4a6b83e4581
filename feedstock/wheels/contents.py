"""Lay out a wheel's files. The `mlir` folder becomes a small prefix, with a lib/ and a bin/."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from feedstock.errors import Failure
from feedstock.wheels import linking
from feedstock.wheels.seal import seal, sealed_name
from feedstock.wheels.toolbox import Toolbox


def site_packages(package: Path) -> Path | None:
    """Of an unpacked package. lib/python3.1 is a link."""
    folders = (package / "site-packages", *package.glob("lib/python3.??/site-packages"))
    return next(filter(Path.is_dir, folders), None)


def add_binary(file: Path, folder: Path, *, sealed: bool = True) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    copy = Path(shutil.copyfile(file, folder / sealed_name(file.name)))
    copy.chmod(0o755)
    if sealed:
        try:
            seal(copy)
        except ValueError as error:
            raise Failure(str(error)) from None


def _add_python(toolbox: Toolbox, site: Path, tree: Path) -> None:
    for file in sorted(site.rglob("*")):
        name = file.relative_to(site)
        if file.is_dir() or "__pycache__" in name.parts or name.parts[0].endswith(".dist-info"):
            continue
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():
            # A versioned link only lets a library that is opened through a link find its siblings.
            if file.suffix == ".so":
                linking.forwarder(toolbox, tree / name, sealed_name(file.readlink().name))
        elif file.suffix == ".so":
            # A sealed module seeks every library in mlir/lib, those of the bindings too.
            add_binary(file, tree / "mlir/lib" if file.name.startswith("lib") else (tree / name).parent)
        else:
            shutil.copyfile(file, tree / name)


def add_packages(toolbox: Toolbox, packages: Sequence[Path], tree: Path) -> dict[str, str]:
    """Copies what the unpacked `packages` hold into `tree`. Returns the entry point of each program."""
    commands = {}
    for package in packages:
        if site := site_packages(package):
            _add_python(toolbox, site, tree)
            continue
        for file in sorted(package.glob("lib/*")):
            if file.name.startswith("libmlir_"):
                toolbox.run("patchelf", "--add-needed", linking.STREAMS, file, purpose=f"edit {file.name}")
            add_binary(file, tree / "mlir/lib")
        for file in sorted(package.glob("bin/*")):
            add_binary(file, tree / "mlir/bin")
            commands[file.name] = f"mlir._commands:{file.name.replace('-', '_')}"
    if commands:
        shutil.copyfile(Path(__file__).with_name("commands.py"), tree / "mlir/_commands.py")
    return commands


def claim_namespace(tree: Path, name: str) -> None:
    """pip removes an emptied folder only along with a file of its own, and an empty `mlir` would still import."""
    namespace = tree / "mlir"
    if namespace.is_dir() and not any(map(Path.is_file, namespace.iterdir())):
        (namespace / f"{name}.txt").write_text(f"This file lets pip remove the folder if {name} is uninstalled last.\n")
