"""Compile a model with IREE for this processor, once."""

import hashlib
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.models import Model
from benchmarks.peers import version
from feedstock import children
from feedstock.errors import Failure

HOST = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
)
TILING = ("--iree-opt-data-tiling", "--iree-llvmcpu-enable-ukernels=all")
# A transformer's kernels pass the default limit.
STACK = ("--iree-llvmcpu-stack-allocation-limit=1048576",)
# Without one of these, data tiling leaves convolutions alone. Which is faster depends on the model.
CONVOLUTIONS = {
    "direct": (
        "--iree-opt-experimental-early-data-tiling",
        "--iree-dispatch-creation-experimental-set-data-tiling-ops=matmul",
        "--iree-dispatch-creation-experimental-set-data-tiling-ops=convolution",
    ),
    "im2col": ("--iree-global-opt-use-im2col-for-convs",),
}

_FROM_TFLITE = """
import sys, tosa_converter_for_tflite as c
c.tflite_flatbuffer_to_tosa_mlir(*sys.argv[1:], c.TosaConverterOutputFormat.Bytecode)
"""


class CannotCompile(Failure):
    """Its text is IREE's first error."""


def processor() -> dict[str, str]:
    """What Linux says of the first core that is the same on every boot; elsewhere, only a name."""
    file = Path("/proc/cpuinfo")
    lines = file.read_text().partition("\n\n")[0].splitlines() if file.exists() else []
    facts = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    kept = {key: facts[key] for key in ("model name", "flags", "CPU part", "Features") if key in facts}
    return {"model name": platform.processor() or platform.machine(), **kept}


def _attempt(python: Path, source: Path, flags: tuple[str, ...], output: Path) -> str:
    """Gives what IREE said, if it failed."""
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        imported, built = Path(scratch, "model.mlir"), Path(scratch, "model.vmfb")
        from_onnx: children.Command = ["-m", "iree.compiler.tools.import_onnx", source, "-o", imported]
        steps: list[children.Command] = [
            from_onnx if source.suffix == ".onnx" else ["-c", _FROM_TFLITE, source, imported],
            ["-m", "iree.compiler.tools.scripts.iree_compile", imported, *flags, "-o", built],
        ]
        for step in steps:
            done = children.capture(["nice", python, *step])
            if done.returncode:
                return done.stderr.replace(str(imported), source.name)[:20_000] or f"exit status {done.returncode}"
        built.rename(output)
    return ""


def compiled(python: Path, model: Model, folder: Path) -> Path:
    """A failure is kept too. Where the fastest flags fail, fewer are tried."""
    machine = version(python, "iree-base-compiler"), processor()
    tiled = HOST + TILING + STACK
    first = [tiled + CONVOLUTIONS[model.convolutions]] if model.convolutions else []
    for flags in *first, tiled, HOST + STACK:
        output = folder / f"iree-{hashlib.sha256(repr((machine, flags)).encode()).hexdigest()[:12]}.vmfb"
        log = output.with_suffix(".log")
        if not output.exists() and not log.exists():
            print(f"[compile {model.name} with IREE]", file=sys.stderr, flush=True)
            if said := _attempt(python, folder / model.file, flags, output):
                log.write_text(said)
        if output.exists():
            return output
    lines = log.read_text().strip().splitlines()
    reason = next((line.partition("error: ")[2] for line in lines if "error: " in line), lines[-1])
    raise CannotCompile(f"{reason[:160]} (to try again, delete {log.relative_to(folder.parent)} in the cache)")
