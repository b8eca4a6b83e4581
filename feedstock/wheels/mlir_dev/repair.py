"""Make wheels whose binaries link MLIR work on the libraries of mlir-libs, and give them a pin and a manylinux tag."""

import argparse
import configparser
import email
import os
import shutil
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import Unfit, elf, names
from .isolate import Tree, run

_ON_MLIR_LIBS = (
    "mlir-python",
    "mlir-tools",
    "mlir-dev",
    *(f"mlir-{api}-runtime" for api in ("cuda", "openmp", "vulkan")),
)
_LAUNCHER = """import os
import signal
import sys


def main():
    program = os.path.join(os.path.dirname(__file__), {name!r})
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
"""


class Repaired(NamedTuple):
    wheel: Path
    added: list[str]
    """The requirements that it did not have."""


def _add_command(program: Path, info: Path) -> None:
    """As an entry point: pip gives a plain script a first line that fails where Python's path has a space."""
    module = "_run_" + program.name.encode().hex()
    program.with_name(f"{module}.py").write_text(_LAUNCHER.format(name=program.name), encoding="utf-8")
    points = configparser.RawConfigParser(delimiters="=")
    points.optionxform = str  # type: ignore[assignment,method-assign]
    points.read(info / "entry_points.txt", encoding="utf-8")
    points.read_dict({"console_scripts": {program.name: f"{program.parent.name}.{module}:main"}})
    with (info / "entry_points.txt").open("w", encoding="utf-8") as file:
        points.write(file)


def _gather(root: Path, info: Path) -> None:
    """Moves every binary into site-packages: the way from any other folder to mlir/lib depends on the installer."""
    programs = root / f"_{info.name.partition('-')[0].replace('.', '_')}_programs"
    for file in filter(elf.is_binary, sorted(filter(Path.is_file, root.glob("*.data/*/**/*")))):
        _, scheme, *rest = file.relative_to(root).parts
        if scheme not in ("platlib", "purelib", "scripts"):
            raise Unfit(f"{file.relative_to(root)} is outside site-packages. Install it in a package, or as a script.")
        moved = programs / file.name if scheme == "scripts" else root.joinpath(*rest)
        moved.parent.mkdir(parents=True, exist_ok=True)
        file.rename(moved).chmod(0o755)
        if scheme == "scripts":
            _add_command(moved, info)


def _pin(file: Path, wheels: set[str], version: str) -> list[str]:
    """Exactly, because MLIR's C++ has no stable ABI, and so that nothing on PyPI can stand in."""
    text = file.read_text(encoding="utf-8")
    fields, _, description = text.partition("\n\n")
    lines, added, missing = fields.rstrip("\n").split("\n"), [], set(wheels)
    for written in email.message_from_string(text).get_all("Requires-Dist", []):
        need = Requirement(written)
        if (name := canonicalize_name(need.name)) not in ("mlir-libs", *_ON_MLIR_LIBS):
            continue
        if not need.specifier.contains(version):
            raise Unfit(f"it requires {written}, but mlir-dev is {version}. Make the two agree.")
        if not need.marker and (name in _ON_MLIR_LIBS or name in missing):
            missing -= {name, "mlir-libs"}
        if str(need.specifier) != f"=={version}":
            need.specifier = Requirement(f"{name}=={version}").specifier
            lines = [line for line in lines if line != f"Requires-Dist: {written}"]
            added.append(str(need))
    added += [f"{name}=={version}" for name in sorted(missing - {"mlir-libs"} or missing)]
    lines += [f"Requires-Dist: {need}" for need in added]
    file.write_text("\n".join([*lines, "", description]), encoding="utf-8")
    return added


def repair(wheel: Path, folder: Path) -> Repaired:
    """Writes the new wheel into `folder`."""
    version, python = metadata.version("mlir-dev"), sys.executable
    if not zipfile.is_zipfile(wheel):
        raise Unfit("it is not a wheel." if wheel.exists() else "there is no such file.")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        run(python, "-m", "wheel", "unpack", "--dest", scratch / "unpacked", wheel.absolute())
        (root,) = (scratch / "unpacked").iterdir()
        (info,) = root.glob("*.dist-info")
        _gather(root, info)
        tree = Tree(root)
        tree.isolate()
        majors = {found[1] for found in map(names.CORE.fullmatch, tree.needed) if found}
        if not majors:
            raise Unfit("none of its binaries links libMLIR, libMLIR-C or libLLVM. Build it against mlir-dev.")
        if others := majors - {version.partition(".")[0]}:
            raise Unfit(f"it links MLIR {min(others)}, but mlir-dev is {version}.")
        wheels = set(filter(None, map(names.owner, tree.needed)))
        wheels |= {"mlir-python"} if any(root.glob("mlir/**/*.py")) or any(root.glob("mlir/_mlir_libs/*")) else set()
        added = _pin(info / "METADATA", wheels, version)

        run(python, "-m", "wheel", "pack", "--dest-dir", scratch, root)
        (packed,) = scratch.glob("*.whl")
        # auditwheel copies in any other library that the binaries need, which the run paths no longer lead to.
        search = os.pathsep.join(filter(None, (os.environ.get("AUDITWHEEL_LD_LIBRARY_PATH"), *tree.outside)))
        options = *(f"--exclude={name}" for name in (*tree.needed, *names.OF_DRIVERS)), f"--wheel-dir={scratch}/done"
        # RHEL 9's start files, which are also conda-forge's, mark every program as x86-64-v2. The loader checks that.
        audit = "auditwheel", "repair", "--disable-isa-ext-check"
        run(python, "-m", *audit, *options, packed, AUDITWHEEL_LD_LIBRARY_PATH=search)
        (done,) = scratch.glob("done/*.whl")
        folder.mkdir(parents=True, exist_ok=True)
        return Repaired(Path(shutil.move(done, folder / done.name)), added)


def main() -> None:
    parser = argparse.ArgumentParser(prog="mlir-repair-wheel", description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("-w", "--wheel-dir", type=Path, default=Path("wheelhouse"), help="default: wheelhouse")
    chosen = parser.parse_args()
    for wheel in chosen.wheels:
        try:
            print(repair(wheel, chosen.wheel_dir).wheel)
        except (Unfit, OSError) as error:
            sys.exit(f"error: cannot repair {wheel}: {error}")
