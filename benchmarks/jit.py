"""mlir.jit beside PyTorch, ONNX Runtime and NumPy: `python -m benchmarks.jit [--loading] [PREFIX]`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks import loading, models
from benchmarks.measure import Series, ratio
from benchmarks.models import FORMS, MODELS, PROGRAMS
from benchmarks.tables import heading, row
from feedstock.cache import CHANNEL, ROOT, Cache
from feedstock.errors import Failure, reporting
from feedstock.recipe import Recipe

ROUNDS = 7
SPECS = ("llvm-openmp", "libblas * *openblas", "python 3.12.*", "pip")


def _table(titles: list[str], rows: list[list[str]]) -> None:
    heading(*titles)
    for cells in rows:
        row(*cells)


class _Runner:
    """A process that has loaded a model and checked its output."""

    def __init__(self, stack: ExitStack, python: Path, folder: Path, runner: str, threads: int) -> None:
        self.runner, self.series = runner, Series()
        self.errors = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        command = [str(part) for part in (python, "-B", PROGRAMS / "jit_serve.py", folder, runner, threads)]
        pipe = subprocess.PIPE
        self.child = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self.errors))
        greeting = self._answer()
        self.name, self.ready = str(greeting["name"]), float(greeting["ready"])

    def _answer(self) -> Any:
        assert self.child.stdout
        if line := self.child.stdout.readline():
            return json.loads(line)
        self.errors.seek(0)
        raise Failure(f"the model failed under {self.runner}:\n{self.errors.read()[-3000:]}")

    def time(self) -> None:
        assert self.child.stdin
        os.write(self.child.stdin.fileno(), b"\n")
        self.series.seconds.append(self._answer())


def _models(python: Path, cache: Cache) -> None:
    rows, peers = [], models.peers(cache)
    for model, title in MODELS.items():
        folder = models.exported(cache, model)
        kinds = {**dict.fromkeys(FORMS, python), f"torch:{model}": peers, "onnx": peers}
        with ExitStack() as stack:
            runners = {(kind, n): _Runner(stack, kinds[kind], folder, kind, n) for n in (1, 2) for kind in kinds}
            for _ in range(ROUNDS):
                for (_, threads), runner in runners.items():
                    runner.time()
                    time.sleep(0.25 * (threads > 1))  # idle workers spin for a while
        for threads in (1, 2):
            others = [runners[kind, threads] for kind in kinds if kind not in FORMS]
            for form, label in FORMS.items():
                ours = runners[form, threads]
                rows.append(
                    [
                        f"{title}, {label}",
                        str(threads),
                        *(f"{runner.series.median * 1e3:.1f} ms" for runner in (ours, *others)),
                        ", ".join(f"{ratio(ours.series, other.series):.2f}" for other in others),
                        f"{ratio(runners[form, 1].series, ours.series):.2f}" if threads > 1 else "",
                        f"{ours.ready:.1f} s",
                    ]
                )
    names = [other.name for other in others]
    _table(["Model", "Threads", "mlir.jit", *names, "Ratios", "Speed-up", "Compile and first call"], rows)


def _kernels(python: Path) -> None:
    alone = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run([python, PROGRAMS / "jit_kernels.py"], env=alone, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"the matmuls failed:\n{done.stderr[-3000:]}")
    first, *matmuls = map(json.loads, done.stdout.splitlines())
    rows = []
    for matmul in matmuls:
        *ours, numpy = matmul["seconds"]
        times = (f"{seconds * 1e3:.3g} ms" for seconds in matmul["seconds"])
        rows.append([" x ".join(map(str, matmul["shape"])), *times, ", ".join(f"{one / numpy:.2f}" for one in ours)])
    _table(["f32 matmul, M x K x N", "Static", "Dynamic", first["name"], "Ratios"], rows)
    _table(["Call", "mlir.jit"], [["add two `tensor<4xf32>`", f"{first['call'] * 1e6:.1f} µs"]])


def report(prefix: Path | None = None, version: str | None = None, only_loading: bool = False) -> None:
    """Prints the tables. Without an environment, makes one from the channel, with SPECS and the ONNX importer."""
    cache = Cache.locate()
    cache.root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.root) as scratch:
        if prefix is None:
            if not (CHANNEL / "noarch/repodata.json").exists():
                raise Failure("there is no channel: run ./build-locally.py, or give an environment's prefix")
            prefix = Path(scratch, "jit")
            specs = f"mlir-python =={version or Recipe(ROOT / 'recipe').version}", *SPECS
            create = [sys.executable, "-m", "feedstock.environments", f"--channel={CHANNEL}", str(prefix), *specs]
            subprocess.run(create, check=True)
            install = [str(prefix / "bin/python"), "-m", "pip", "install", "--quiet", models.TORCH_MLIR, "onnx"]
            subprocess.run(install, check=True)
        if not only_loading:
            _kernels(prefix / "bin/python")
            _models(prefix / "bin/python", cache)
        _table(loading.TITLES, loading.rows(prefix / "bin/python", cache))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.jit", description=__doc__)
    parser.add_argument(
        "prefix", nargs="?", type=Path, help="an environment with mlir-python, llvm-openmp, torch-mlir and onnx"
    )
    parser.add_argument("--loading", action="store_true", help="print only the table of load times and memory")
    options = parser.parse_args()
    report(options.prefix, only_loading=options.loading)
    return 0


if __name__ == "__main__":
    sys.exit(reporting(main))
