"""mlir.jit beside ONNX Runtime, LiteRT, IREE and NumPy, as Markdown tables. Progress goes to standard error."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import inference, iree, loading, matmuls
from benchmarks.models import MODELS
from benchmarks.peers import TORCH_MLIR, Peers
from benchmarks.tables import table
from feedstock.cache import CHANNEL, ROOT, Cache
from feedstock.errors import Failure, reporting

SPECS = ("llvm-openmp", "libblas * *openblas", "ml_dtypes", "pytorch-cpu", "python 3.12.*", "pip")
IMPORTERS = (TORCH_MLIR, "onnx", "tosa-converter-for-tflite", "transformers")
THREADS = (1, 2)


@contextmanager
def _environment(cache: Cache, version: str | None = None) -> Iterator[Path]:
    """The Python of a temporary environment, made from the channel."""
    # It needs the build tools, which the Python of --here may lack.
    from feedstock.recipe import Recipe

    if not (CHANNEL / "noarch/repodata.json").exists():
        raise Failure("there is no channel: run ./build-locally.py, or give an environment's prefix or --here")
    cache.root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.root) as scratch:
        prefix = Path(scratch, "jit")
        specs = f"mlir-python =={version or Recipe(ROOT / 'recipe').version}", *SPECS
        create = [sys.executable, "-m", "feedstock.environments", f"--channel={CHANNEL}", str(prefix), *specs]
        subprocess.run(create, check=True)
        subprocess.run([prefix / "bin/python", "-m", "pip", "install", "--quiet", *IMPORTERS], check=True)
        yield prefix / "bin/python"


def _print(python: Path, peers: Peers, options: argparse.Namespace) -> None:
    found = subprocess.run([python, "-c", "from mlir import jit"], capture_output=True, text=True, check=False)
    if found.returncode:
        raise Failure(f"{python} cannot import mlir.jit:\n{found.stderr[-1000:]}")
    print(f"\nOn {iree.processor()['model name']}, with {os.cpu_count()} CPUs.", flush=True)
    complete = True
    if chosen := [model for name, model in MODELS.items() if name in options.only]:
        complete = inference.report(python, peers, chosen, options.threads, options.onnx)
    if "matmuls" in options.only:
        complete &= matmuls.report(python)
    if "loading" in options.only:
        table(loading.TITLES, loading.rows(python, peers))
    if not complete:
        raise Failure("something failed in mlir.jit or in a model's own runtime; the notes under the tables say what")


def report(version: str) -> None:
    """Prints every table, for this version in the channel."""
    cache = Cache.locate()
    with _environment(cache, version) as python:
        _print(python, Peers(cache), _parser().parse_args(["--only", *MODELS, "matmuls", "loading"]))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of threads")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.jit", description=__doc__)
    where, what = parser.add_mutually_exclusive_group(), parser.add_mutually_exclusive_group()
    needs = "mlir-python, llvm-openmp, its importers and transformers"
    where.add_argument("prefix", nargs="?", type=Path, help=f"an environment with {needs}; by default one is made")
    where.add_argument("--here", action="store_true", help="use this Python, also for the peers if it has them all")
    names = [*MODELS, "matmuls"]
    what.add_argument(
        "--only", nargs="+", choices=[*names, "loading"], default=names, metavar="NAME", help=", ".join(names)
    )
    what.add_argument(
        "--loading", dest="only", action="store_const", const=["loading"], help="print only load times and memory"
    )
    parser.add_argument("--threads", nargs="+", type=_count, default=THREADS, metavar="N", help="by default 1 and 2")
    parser.add_argument("--onnx", action="store_true", help="give mlir.jit the PyTorch models as ONNX files")
    return parser


def main() -> int:
    options = _parser().parse_args()
    peers = Peers(Cache.locate(), options.here)
    if options.here or options.prefix:
        _print(Path(sys.executable) if options.here else options.prefix / "bin/python", peers, options)
    else:
        with _environment(peers.cache) as python:
            _print(python, peers, options)
    return 0


if __name__ == "__main__":
    sys.exit(reporting(main))
