import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import WORKLOADS
from benchmarks.measure import Command, compare, ratio
from feedstock.cache import ROOT, Cache
from feedstock.errors import reporting
from feedstock.recipe import Recipe

PROGRAMS = Path(__file__).parent / "programs"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*("---" for _ in cells))


def tools(ours: Path, stock: Path, scratch: Path) -> None:
    heading("mlir-opt", "Ours", "conda-forge", "Ratio", "Peak MB")
    alone = "--mlir-disable-threading"
    for title, scale, flags, rounds in (
        ("one thread", 1, alone, 15),
        ("threads", 1, "", 15),
        ("10x input", 10, alone, 5),
    ):
        ratios = []
        for workload in WORKLOADS:
            file = scratch / "input.mlir"
            workload.write(file, scale)
            arguments = f"{flags} {workload.passes}".split()
            a, b = compare([[prefix / "bin/mlir-opt", file, *arguments] for prefix in (ours, stock)], rounds)
            ratios.append(ratio(a, b))
            row(f"{workload.name}, {title}", a, b, f"{ratios[-1]:.2f}", f"{a.megabytes:.0f} / {b.megabytes:.0f}")
        row(f"**geometric mean, {title}**", "", "", f"**{statistics.geometric_mean(ratios):.2f}**", "")


def bindings(ours: Path, forge: Path, xtc: Path) -> None:
    heading("Python", "Ours", "conda-forge 19.1.7", "xtc 21", "Ratios")
    for title, program, rounds in (("import and make a `Context`", "start.py", 15), ("100,000 ops", "build_ops.py", 9)):
        commands: list[Command] = [[prefix / "bin/python", "-I", PROGRAMS / program] for prefix in (ours, forge, xtc)]
        a, b, c = compare(commands, rounds, self_timed=True)
        row(title, a, b, c, f"{ratio(a, b):.2f}, {ratio(a, c):.2f}")


def megabytes(prefix: Path, word: str) -> str:
    records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json") if word in path.name)
    return f"{sum((prefix / file).lstat().st_size for record in records for file in record['files']) / 1e6:.0f} MB"


def footprint(ours: Path, forge: Path) -> None:
    heading("Installed", "Ours", "conda-forge 19.1.7")
    for word in ("mlir", "llvm"):
        row(word.upper(), megabytes(ours, word), megabytes(forge, word))

    heading("Ours alone", "")
    python = ours / "bin/python"
    row(
        "growth per async engine",
        subprocess.check_output([python, PROGRAMS / "engines.py"], text=True).strip() + " KiB",
    )
    (guard,) = compare([[python, "-I", PROGRAMS / "guard.py"]], 15, self_timed=True)
    row("check for foreign libraries", f"{guard.median * 1e3:.1f} ms")


def main() -> int:
    version, channel = Recipe(ROOT / "recipe").version, ROOT / "build_artifacts"
    with tempfile.TemporaryDirectory(dir=Cache.locate().root) as name:
        scratch = Path(name)

        def create(name: str, *specs: str, channel: Path | None = None) -> Path:
            # In a process of its own: a child's peak memory is never reported below its parent's.
            options = [f"--channel={channel}"] if channel else []
            subprocess.run(
                [sys.executable, "-m", "feedstock.environments", *options, scratch / name, *specs], check=True
            )
            return scratch / name

        ours = create("ours", "mlir-python", "python 3.12.*", channel=channel)
        checker = create("tools", "mlir-tools", "mlir-linkcheck", channel=channel)
        stock = create("stock", f"mlir =={version}")
        forge = create("forge", "mlir-python-bindings ==19.1.7", "numpy", "python 3.12.*")
        large = create("large", "mlir-python-bindings ==19.1.7", "clangdev 19.*", "python 3.12.*")
        xtc = create("xtc", "python 3.12.*", "numpy", "pip")
        wheels = (f"xtc-{name}==21.*" for name in ("mlir-python-bindings", "llvm-tools"))
        subprocess.run([xtc / "bin/python", "-m", "pip", "install", "--quiet", *wheels], check=True)

        tools(checker, stock, scratch)
        bindings(ours, forge, xtc)
        footprint(ours, forge)
        for title, prefix in (("`mlir-python`", ours), ("conda-forge's MLIR and Clang 19", large)):
            (series,) = compare([[checker / "bin/python", "-c", _LINKCHECK, prefix]], 3)
            row(f"`mlir-linkcheck` on {title} ({megabytes(prefix, '')})", series)
    return 0


_LINKCHECK = "import sys, mlir_linkcheck; print(mlir_linkcheck.check_paths(sys.argv[1:]).binaries)"

if __name__ == "__main__":
    sys.exit(reporting(main))
