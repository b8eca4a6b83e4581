"""A wheel's .dist-info, less the two files that pack.py writes."""

import json
import os
import shutil
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path

from feedstock.wheels.catalogue import DEVELOPMENT, Wheel
from feedstock.wheels.contents import site_packages
from feedstock.wheels.toolbox import Toolbox

_LLVM = "Apache-2.0 WITH LLVM-exception"
# As SPDX names them. conda-forge's own records lack LLVM's exception, and the MIT licence of a header for Windows.
_BORROWED = {"llvmdev": (_LLVM, "MIT"), "llvm-openmp": (_LLVM,), "zstd-static": ("BSD-3-Clause",)}


def _add_licences(toolbox: Toolbox, wheel: Wheel, packages: Sequence[Path], folder: Path) -> list[str]:
    """Copies them into `folder`, and returns the fields that declare them."""
    names: list[str] = []
    for package in packages:
        names += json.loads((package / "info/about.json").read_bytes())["license"].split(" AND ")
        shutil.copytree(package / "info/licenses", folder, dirs_exist_ok=True)
    for borrowed in wheel.borrows:
        shutil.copytree(toolbox.licences(borrowed), folder / borrowed)
        names += _BORROWED[borrowed]
    files = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return [f"License-Expression: {' AND '.join(sorted(set(names)))}", *(f"License-File: {file}" for file in files)]


def write(toolbox: Toolbox, wheel: Wheel, packages: Sequence[Path], tree: Path) -> None:
    """`packages` are the wheel's, unpacked."""
    info = tree / f"{wheel.name.replace('-', '_')}-{wheel.version}.dist-info"
    info.mkdir()
    summary = wheel.summary or json.loads((packages[0] / "info/about.json").read_bytes())["summary"]
    fields = [
        *("Metadata-Version: 2.4", f"Name: {wheel.name}", f"Version: {wheel.version}", f"Summary: {summary}"),
        "Project-URL: Homepage, https://mlir.llvm.org",
        "Description-Content-Type: text/plain",
        *_add_licences(toolbox, wheel, packages, info / "licenses"),
        *(f"Requires-Dist: {pin}" for pin in wheel.requires),
    ]
    programs = sorted(file.name for file in tree.glob("mlir/bin/*") if os.access(file, os.X_OK))
    scripts = {name: f"mlir._commands:run_{name.replace('-', '_')}" for name in programs}
    groups = {"console_scripts": scripts}
    if wheel.name == DEVELOPMENT:
        scripts["mlir-repair-wheel"] = "mlir_dev.repair:main"
        # scikit-build-core gives CMake the folder of the package `mlir`. From 0.11, ahead of any other MLIR.
        groups |= {"cmake.prefix": {"mlir": "mlir"}, "cmake.root": {"LLVM": "mlir", "MLIR": "mlir"}}
        fields.append("Requires-Python: >=3.10")
    for known in distributions(path=[str(site) for site in map(site_packages, packages) if site]):
        fields += [f"Requires-Python: {python}" for python in known.metadata.get_all("Requires-Python", [])]
        fields += [f"Requires-Dist: {requirement}" for requirement in known.requires or ()]
        fields += [f"Provides-Extra: {extra}" for extra in known.metadata.get_all("Provides-Extra", [])]
        for point in known.entry_points:
            groups.setdefault(point.group, {})[point.name] = point.value
    for extra, pin in wheel.extras.items():
        fields += [f"Provides-Extra: {extra}", f'Requires-Dist: {pin}; extra == "{extra}"']
    description = f"{summary}. Repackaged from mlir-feedstock's conda build."
    (info / "METADATA").write_text("\n".join([*fields, "", description, ""]), encoding="utf-8")
    if any(groups.values()):
        with (info / "entry_points.txt").open("w") as file:
            for group, points in groups.items():
                file.writelines([f"[{group}]\n", *(f"{name} = {target}\n" for name, target in points.items())])
