import importlib.metadata
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import jit
from benchmarks.inputs import CONVOLUTIONS, TINY, WORKLOADS, Workload
from benchmarks.measure import Command, compare, ratio
from benchmarks.peers import PROGRAMS
from benchmarks.tables import heading, row
from feedstock.cache import ROOT, Cache
from feedstock.errors import UNSOLVABLE, reporting
from feedstock.recipe import Recipe


def tools(ours: Path, stock: Path, scratch: Path) -> None:
    def measure(title: str, workload: Workload, rounds: int, scale: int = 1, flags: str = "") -> float:
        file = scratch / "input.mlir"
        workload.write(file, scale)
        arguments = f"{flags} {workload.passes}".split()
        a, b = compare([[prefix / "bin/mlir-opt", file, *arguments] for prefix in (ours, stock)], rounds)
        row(workload.name + title, a, b, f"{ratio(a, b):.2f}", f"{a.megabytes:.0f} / {b.megabytes:.0f}")
        return ratio(a, b)

    heading("mlir-opt", "Ours", f"conda-forge {installed(stock, 'mlir')}", "Ratio", "Peak MB")
    for title, rounds, scale, flags in (
        ("", 15, 1, ""),
        (", one thread", 7, 1, "--mlir-disable-threading"),
        (", 10x input", 3, 10, ""),
    ):
        ratios = [measure(title, workload, rounds, scale, flags) for workload in WORKLOADS]
        row(f"**geometric mean{title}**", "", "", f"**{statistics.geometric_mean(ratios):.2f}**", "")
    measure("", CONVOLUTIONS, 15)
    measure("", TINY, 45)


def bindings(ours: Path, forge: Path, xtc: Path) -> None:
    (wheel,) = importlib.metadata.distributions(
        name="xtc-mlir-python-bindings", path=[str(path) for path in xtc.glob("lib/python3.12/site-packages")]
    )
    heading("Python", "Ours", f"conda-forge {installed(forge, 'mlir')}", f"xtc {wheel.version}", "Ratios")
    for title, program, arguments, rounds in (
        ("import, without NumPy", "start.py", [], 15),
        ("import, with NumPy", "start.py", ["numpy"], 15),
        ("build 100,000 ops", "build_ops.py", [], 7),
    ):
        prefixes = ours, forge, xtc
        commands: list[Command] = [[prefix / "bin/python", "-I", PROGRAMS / program, *arguments] for prefix in prefixes]
        a, b, c = compare(commands, rounds, self_timed=True)
        row(title, a, b, c, f"{ratio(a, b):.2f}, {ratio(a, c):.2f}")


def installed(prefix: Path, package: str) -> str:
    (record,) = prefix.glob(f"conda-meta/{package}-[0-9]*.json")
    return str(json.loads(record.read_text())["version"])


def megabytes(prefix: Path, word: str) -> str:
    """libmlir-llvm counts as LLVM."""
    names = (path for path in prefix.glob("conda-meta/*.json") if word in path.name.replace("mlir-llvm", "llvm"))
    records = (json.loads(path.read_text()) for path in names)
    return f"{sum((prefix / file).lstat().st_size for record in records for file in record['files']) / 1e6:.0f} MB"


def footprint(ours: Path, forge: Path) -> None:
    heading("Installed", "Ours", f"conda-forge {installed(forge, 'mlir')}")
    for word in ("mlir", "llvm"):
        row(word.upper(), megabytes(ours, word), megabytes(forge, word))

    heading("Ours alone", "")
    python = ours / "bin/python"
    for title, kind in (("500 async engines", "engines"), ("100,000 calls through `invoke`", "calls")):
        kibibytes = subprocess.check_output([python, PROGRAMS / "memory.py", kind], text=True).strip()
        row(f"memory growth over {title}", f"{kibibytes} KiB")
    (guard,) = compare([[python, "-I", PROGRAMS / "guard.py"]], 15, self_timed=True)
    row("check for foreign libraries", f"{guard.median * 1e3:.1f} ms")


def main() -> int:
    recipe, channel = Recipe(ROOT / "recipe", wanted=os.environ.get("MLIR_TEST_MAJOR")), ROOT / "build_artifacts"
    version = recipe.version
    with tempfile.TemporaryDirectory(dir=Cache.locate().root) as name:
        scratch = Path(name)

        def create(name: str, *specs: str, channel: Path | None = None) -> Path:
            # In a process of its own: a child's peak memory is never reported below its parent's.
            options = [f"--channel={channel}"] if channel else []
            subprocess.run(
                [sys.executable, "-m", "feedstock.environments", *options, scratch / name, *specs], check=True
            )
            return scratch / name

        ours = create("ours", f"mlir-python =={version}", "python 3.12.*", channel=channel)
        checker = create("tools", f"mlir-tools =={version}", "mlir-linkcheck", channel=channel)
        forge = create("forge", "mlir-python-bindings ==19.1.7", "numpy", "python 3.12.*")
        large = create("large", "mlir-python-bindings ==19.1.7", "clangdev 19.*", "python 3.12.*")
        xtc = create("xtc", "python 3.12.*", "numpy", "pip")
        wheels = (f"xtc-{name}=={recipe.major}.*" for name in ("mlir-python-bindings", "llvm-tools"))
        subprocess.run([xtc / "bin/python", "-m", "pip", "install", "--quiet", *wheels], check=True)

        try:
            stock = create("stock", f"mlir {version.rpartition('.')[0]}.*", f"libmlir{recipe.major}")
        except subprocess.CalledProcessError as error:
            if error.returncode != UNSOLVABLE:
                raise
            print(f"mlir-opt is not measured: conda-forge's MLIR {recipe.major} cannot be installed from this mirror.")
        else:
            tools(checker, stock, scratch)
        bindings(ours, forge, xtc)
        footprint(ours, forge)
        for title, prefix in (("`mlir-python`", ours), ("conda-forge's MLIR and Clang 19", large)):
            (series,) = compare([[checker / "bin/python", "-c", _LINKCHECK, prefix]], 3)
            row(f"`mlir-linkcheck` on {title} ({megabytes(prefix, '')})", series)
    jit.report(version)
    return 0


_LINKCHECK = "import sys, mlir_linkcheck; print(mlir_linkcheck.check_paths(sys.argv[1:]).binaries)"

if __name__ == "__main__":
    sys.exit(reporting(main))
