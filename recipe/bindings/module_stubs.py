"""module_stubs.py SITE_PACKAGES: write the stub of each extension module that upstream gives none, from MLIR 22."""

import subprocess
import sys
from pathlib import Path


def main(site: Path) -> None:
    folder = site / "mlir/_mlir_libs"
    names = [path.name.partition(".")[0] for path in sorted(folder.glob("_*.so"))]
    modules = [f"--module=mlir._mlir_libs.{name}" for name in names if not (folder / f"{name}.pyi").exists()]
    options = "--recursive", "--include-private", "--quiet", f"--output-dir={folder}"
    subprocess.run([sys.executable, "-B", "-m", "nanobind.stubgen", *options, *modules], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
