"""A kernel written with eudsl-python-extras, and run by its own backend."""

import mlir.extras.types as T
import numpy as np
from mlir.extras.ast.canonicalize import canonicalize
from mlir.extras.context import mlir_mod_ctx
from mlir.extras.dialects import arith, func, memref, scf  # noqa: F401 - importing memref gives its values operators
from mlir.extras.runtime.passes import Pipeline
from mlir.extras.runtime.refbackend import LLVMJITBackend

with mlir_mod_ctx() as context:
    Row = T.memref(6, T.f32())

    @func.func(emit=True)
    @canonicalize(using=(arith.canonicalizer, scf.canonicalizer))
    def rectify(x: Row, y: Row):
        for i in scf.range_(0, 6):
            if x[i] > 0.0:
                y[i] = x[i] * x[i]

    backend = LLVMJITBackend()
    module = backend.compile(context.module, kernel_name="rectify", pipeline=Pipeline().bufferize().lower_to_llvm())
    x, y = np.float32([-2, -1, 0, 1, 2, 3]), np.zeros(6, np.float32)
    backend.load(module).rectify(x, y)
    print(y.tolist())
