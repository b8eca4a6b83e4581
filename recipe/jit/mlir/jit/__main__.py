"""python -m mlir.jit FILE: run a function on .npy files or on random inputs."""

import argparse
import contextlib
import statistics
import sys
import time
import timeit
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import CompileError, ExecutionError, Function, Program, compile
from .calling import dlpack
from .core.signature import Kind, Type


def natural(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def number(text: str) -> bool | int | float | complex:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    readers: list[Callable[[str], int | float | complex]] = [int, lambda text: int(text, 0), float, complex]
    for read in readers:
        with contextlib.suppress(ValueError):
            return read(text)
    raise ValueError("it is neither a number nor a file")


def shield(words: list[str]) -> list[str]:
    """argparse takes `-1e-3` and `-inf` for options, unless they start with a space."""
    shielded = list(words)
    for position, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        if word.startswith("-") and before not in ("-f", "--function", "-o", "--output"):
            with contextlib.suppress(ValueError):
                number(word)
                shielded[position] = f" {word}"
    return shielded


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(prog="python -m mlir.jit", description="Compile an MLIR file and run a function.")
    add = result.add_argument
    add("file", type=Path, help="MLIR text or bytecode")
    add("inputs", nargs="*", help="for each argument: a .npy file, a SciPy .npz file or a number (default: random)")
    add("-f", "--function", help="needed if there are several public functions")
    add("-o", "--output", type=Path, metavar="FOLDER", help="save the results there as .npy files instead of printing")
    add("--time", action="store_true", help="also time the compile and the call")
    add("--target", choices=["cpu", "cuda", "vulkan"], default="cpu", help="where to compute (default: cpu)")
    add("--threads", type=int, default=1, help="how many threads a call may use (default: 1)")
    add("--pipeline", help="a pass pipeline to use in place of the built-in lowering")
    add("--size", type=natural, default=8, help="each `?` size of a random input (default: 8)")
    add("--seed", type=natural, default=0, help="of the random inputs (default: 0)")
    return result


def choose(program: Program, name: str | None) -> Function:
    names = list(program)
    if name is None and len(names) == 1:
        return program[names[0]]
    if name is None or name not in names:
        raise ValueError(f"give --function with one of: {', '.join(names)}")
    return program[name]


def load(text: str, type: Type) -> Any:
    try:
        if type.kind is Kind.CSR:
            import scipy.sparse

            if not zipfile.is_zipfile(Path(text).resolve(strict=True)):
                raise ValueError("it is not a .npz file")
            return scipy.sparse.load_npz(text).tocsr()
        if text.endswith(".npy") or Path(text).exists():
            with open(text, "rb") as stream:
                array = np.lib.format.read_array(stream)
            # The format has no bfloat16, which is saved as two opaque bytes.
            if (array.dtype.str[1:], type.element) == ("V2", "bf16"):
                array = array.view(dlpack.dtype("bfloat16"))
            return laid_out(array, type)
        return number(text)
    except (ValueError, EOFError, KeyError, zipfile.BadZipFile) as error:
        raise ValueError(f"{text.strip()} cannot be read as {type.text}: {error}") from None


def invent(type: Type, size: int, random: np.random.Generator) -> Any:
    """Integers are 0 or 1, as they may be indices."""
    shape = [size if extent is None else extent for extent in type.shape]
    values: Any = random.integers(2, size=shape) if type.integer else random.standard_normal(shape)
    if type.dtype.startswith("complex"):
        values = values + 1j * random.standard_normal(shape)
    array = np.asarray(values).astype(dlpack.dtype(type.dtype))
    if type.kind is Kind.CSR:
        import scipy.sparse

        return scipy.sparse.csr_array(array * (random.random(shape) < 0.2))
    return laid_out(array, type)


def laid_out(array: Any, type: Type) -> Any:
    """The same values, with the strides that the type demands."""
    if type.strides is None or array.ndim != len(type.strides) or not array.size:
        return array.copy(order="C")
    # A `?` gets a stride beyond all the others.
    strides = list(type.strides)
    for axis in reversed(range(array.ndim)):
        if strides[axis] is None:
            strides[axis] = 1 + sum(
                abs(step or 0) * (size - 1) for step, size in zip(strides, array.shape, strict=True)
            )
    reaches = [(step or 0) * (size - 1) for step, size in zip(strides, array.shape, strict=True)]
    room = np.zeros(1 + sum(map(abs, reaches)), array.dtype)[-sum(min(0, reach) for reach in reaches) :]
    view = np.lib.stride_tricks.as_strided(room, array.shape, [(step or 0) * array.itemsize for step in strides])
    view[...] = array
    return view


def save(folder: Path, name: str, value: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if hasattr(value, "indptr"):
        import scipy.sparse

        scipy.sparse.save_npz(folder / f"{name}.npz", value)
    else:
        np.save(folder / f"{name}.npy", value)


def require_folder(path: Path) -> None:
    for part in (path, *path.parents):
        if part.exists() and not part.is_dir():
            raise NotADirectoryError(f"--output needs a folder, but {part} is a file")


def run(options: argparse.Namespace) -> None:
    if options.output:
        require_folder(options.output)
    start = time.perf_counter()
    program = compile(options.file, target=options.target, threads=options.threads, pipeline=options.pipeline)
    compiled = time.perf_counter() - start
    function = choose(program, options.function)
    signature = function.signature
    if signature.unsupported:
        function()  # raises, and says why
    if options.inputs and len(options.inputs) != len(signature.arguments):
        raise TypeError(f"{signature} takes {len(signature.arguments)} inputs, got {len(options.inputs)}")
    random = np.random.default_rng(options.seed)
    inputs = [load(*pair) for pair in zip(options.inputs, signature.arguments, strict=False)]
    inputs = inputs or [invent(type, options.size, random) for type in signature.arguments]

    returned = function(*inputs)
    results = [returned] if len(signature.results) == 1 else returned or []
    outputs = {f"result{n}": value for n, value in enumerate(results)}
    outputs |= {f"argument{n}": inputs[n] for n, type in enumerate(signature.arguments) if type.written}
    for name, value in outputs.items():
        if options.output:
            save(options.output, name, value)
        else:
            print(f"{name}:", value, sep="\n" if np.ndim(value) else " ")

    if options.time:
        timer = timeit.Timer(lambda: function(*inputs))
        calls = max(1, int(0.05 / timer.timeit(1)))
        median = statistics.median(timer.repeat(9, calls)) / calls
        print(f"compile: {compiled:.2f} s\ncall: {median * 1e3:.4g} ms (median of 9 rounds of {calls})")


def main() -> int:
    options = parser().parse_intermixed_args(shield(sys.argv[1:]))
    try:
        run(options)
    except (CompileError, ExecutionError, ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
