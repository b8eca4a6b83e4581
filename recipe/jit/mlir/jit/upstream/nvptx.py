"""Run LLVM's PTX back end in a child process. It aborts on an op, chip or PTX version that does not suit the others."""

import io
import pickle
import re
import subprocess
import sys

from mlir import ir

_CHILD = """
import pickle, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sys.path[:], modules = pickle.load(sys.stdin.buffer)
from mlir import ir
from mlir._mlir_libs._mlirDialectsGPU import ObjectAttr
from mlir.passmanager import PassManager

def note(diagnostic):
    if diagnostic.severity == ir.DiagnosticSeverity.ERROR:
        errors.append(diagnostic.message)
    return diagnostic.severity == ir.DiagnosticSeverity.ERROR

codes, errors = [], []
with ir.Context() as context, context.attach_diagnostic_handler(note):
    context.enable_multithreading(False)
    context.emit_error_diagnostics = True  # parsing.py says why
    for bytecode, target in modules:
        try:
            module = ir.Module.parse(bytecode)
            module.body.operations[0].attributes["targets"] = ir.Attribute.parse(f"[{target}]")
            module.operation.verify()
            PassManager.parse("builtin.module(gpu-module-to-binary{format=isa})").run(module.operation)
        except ir.MLIRError as error:
            sys.exit("; ".join(errors) or error.message)
        codes.append(ObjectAttr(module.body.operations[0].attributes["objects"][0]).object)
pickle.dump(codes, sys.stdout.buffer)
"""


class Unsuited(Exception):
    """Has the first line of what LLVM or MLIR said."""


def translate(modules: list[tuple[ir.Operation, str]]) -> list[bytes]:
    """The PTX of each gpu.module, for the #nvvm.target that is paired with it."""
    request = pickle.dumps((sys.path, [(_bytecode(module), target) for module, target in modules]))
    done = subprocess.run([sys.executable, "-I", "-c", _CHILD], input=request, capture_output=True, check=False)
    said = done.stderr.decode(errors="replace").strip()
    # LLVM only warns of a chip or a feature that it does not know.
    if unknown := re.search(r".* is not a recognized \w+", said):
        raise Unsuited(unknown[0])
    if done.returncode:
        raise Unsuited(said.partition("\n")[0][:300] or f"LLVM ended with status {done.returncode}")
    codes: list[bytes] = pickle.loads(done.stdout)
    return codes


def _bytecode(module: ir.Operation) -> bytes:
    alone, file = ir.Module.create(), io.BytesIO()
    module.clone(ir.InsertionPoint(alone.body))
    alone.operation.write_bytecode(file)
    return file.getvalue()
