"""python -m mlir.jit FILE: run a model or a function on .npy files or on random inputs."""

import argparse
import contextlib
import re
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import CompileError, ExecutionError, Function, Model, Program, compile, load
from .aot import processors
from .models import files
from .shell import comparing, values

_TAKE_A_NAME = "-f", "--function", "-o", "--output", "--export"


def natural(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def shield(words: list[str]) -> list[str]:
    """argparse takes `-1e-3` and `-inf` for options, unless they start with a space."""
    shielded = list(words)
    for position, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        if word.startswith("-") and before not in _TAKE_A_NAME:
            with contextlib.suppress(ValueError):
                values.number(word)
                shielded[position] = f" {word}"
    return shielded


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="python -m mlir.jit", description="Compile a model or an MLIR file, and run it."
    )
    add = result.add_argument
    add("file", type=Path, help="an ONNX or TFLite model, or MLIR text or bytecode")
    add(
        "inputs",
        nargs="*",
        help="for each: a .npy file, a SciPy .npz file or a number; for a model also NAME=FILE (default: random)",
    )
    add("-f", "--function", help="needed if there are several public functions")
    add("-o", "--output", type=Path, metavar="FOLDER", help="save the results there as .npy files instead of printing")
    add("--time", action="store_true", help="also time the compile and the call")
    add("--compare", action="store_true", help="print the largest error and the times beside ONNX Runtime or LiteRT")
    add("--profile", action="store_true", help="list where the time goes, by layer")
    add("--cache", action="store_true", help="keep the compiled program on disk for the next run")
    add("--target", choices=["cpu", "cuda", "vulkan"], default="cpu", help="where to compute (default: cpu)")
    add("--threads", type=int, default=1, help="how many threads a call may use (default: 1)")
    add("--pipeline", help="a pass pipeline to use in place of the built-in lowering")
    add("--export", type=Path, metavar="NAME", help="write NAME.o and NAME.h instead of running")
    add("--cpu", help="LLVM's name for the processor to export for, such as x86-64-v3 (default: this machine's)")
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


def require_folder(path: Path) -> None:
    for part in (path, *path.parents):
        if part.exists() and not part.is_dir():
            raise NotADirectoryError(f"--output needs a folder, but {part} is a file")


def in_order(model: Model, words: list[str]) -> list[str]:
    named = dict(word.split("=", 1) for word in words if "=" in word and not Path(word).exists())
    positional = [word for word in words if "=" not in word or Path(word).exists()]
    return list(map(model._bind(positional, named, {}).__getitem__, model.inputs)) if words else []


def build(options: argparse.Namespace) -> tuple[Program, Model | None]:
    shared = {"target": options.target, "threads": options.threads, "cache": options.cache}
    is_model = options.file.is_file() and files.kind_of(options.file) in ("onnx", "tflite")
    if not is_model and options.file.suffix.lower() not in (".onnx", ".tflite"):
        if options.compare:
            raise ValueError("--compare needs an ONNX or TFLite model, which has a runtime of its own")
        return compile(options.file, pipeline=options.pipeline, **shared), None
    if options.pipeline is not None or options.function is not None:
        raise ValueError("--pipeline and --function are for MLIR, not for a model")
    model = load(options.file, **shared)
    return model.program, model


def export(options: argparse.Namespace) -> None:
    if options.export is None:
        raise ValueError("--cpu needs --export: a program that runs here is compiled for this machine")
    if any((options.inputs, options.function, options.output, options.time, options.compare, options.profile)):
        raise ValueError("--export writes every function and runs none, so it takes no inputs or options of a run")
    processors.find(options.cpu)  # a wrong name should not wait for the compile
    print(*build(options)[0].export(options.export, options.cpu), sep="\n")


def run(options: argparse.Namespace) -> None:
    if options.output:
        require_folder(options.output)
    start = time.perf_counter()
    program, model = build(options)
    function = model._function if model else choose(program, options.function)
    compiled, signature = time.perf_counter() - start, function.signature
    if signature.unsupported:
        function()  # raises, and says why
    words = in_order(model, options.inputs) if model else options.inputs
    if words and len(words) != len(signature.arguments):
        raise TypeError(f"{signature} takes {len(signature.arguments)} inputs, got {len(words)}")
    random = np.random.default_rng(options.seed)
    inputs = [values.load(*pair) for pair in zip(words, signature.arguments, strict=False)]
    inputs = inputs or [values.invent(type, options.size, random, bool(model)) for type in signature.arguments]

    call = partial(model or function, *inputs)
    returned = call()
    results = [returned] if len(signature.results) == 1 else returned or []
    names = model.outputs if model else [f"result{n}" for n in range(len(results))]
    outputs: dict[str, Any] = dict(zip(names, results, strict=True))
    outputs |= {f"argument{n}": inputs[n] for n, type in enumerate(signature.arguments) if type.written}
    stems = [re.sub(r"[^\w.-]", "_", name) for name in outputs]
    for number, (name, value) in enumerate(outputs.items()):
        if options.output:
            values.save(options.output, stems[number] + f"_{number}" * (stems.count(stems[number]) > 1), value)
        elif not options.compare and not options.profile:
            print(f"{name}:", value, sep="\n" if np.ndim(value) else " ")

    if options.time or options.compare:
        print(f"compile: {compiled:.2f} s")
    if model and options.compare:
        comparing.report(options.file, model, inputs, outputs, options.threads)
    elif options.time:
        (median,), calls = comparing.medians([call])
        print(f"call: {median * 1e3:.4g} ms (median of {comparing.ROUNDS} rounds of {calls})")
    if options.profile:
        print((model or function).profile(*inputs))


def main() -> int:
    options = parser().parse_intermixed_args(shield(sys.argv[1:]))
    try:
        (run if options.export is None and options.cpu is None else export)(options)
    except (CompileError, ExecutionError, ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
