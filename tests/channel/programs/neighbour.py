"""neighbour.py STEP...: take turns with other projects that have an LLVM of their own, twice over."""

import sys

import numpy as np

X = np.linspace(0, 1, 5, dtype=np.float32)


def mlir():
    import harness
    from mlir.distribution import runtime_libs

    harness.check_square(runtime_libs())


def numba():
    import numba

    assert numba.njit(lambda x: (2 * x).sum())(X) == 5


def jax():
    import jax

    assert jax.jit(lambda x: (2 * x).sum())(X) == 5


def tensorflow():
    import tensorflow as tf

    assert tf.function(lambda x: tf.reduce_sum(2 * x), jit_compile=True)(X) == 5


def triton():
    from triton._C import libtriton

    libtriton.llvm.init_targets()
    context = libtriton.ir.context()
    libtriton.ir.load_dialects(context)
    assert str(libtriton.ir.builder(context).get_float_ty()) == "f32"


def torch_mlir():
    from torch_mlir.ir import Context, Module
    from torch_mlir.passmanager import PassManager

    with Context():
        module = Module.parse("func.func @f() { %dead = arith.constant 1 : i8 return }")
        PassManager.parse("builtin.module(canonicalize)").run(module.operation)
        assert "constant" not in str(module)


for step in 2 * sys.argv[1:]:
    globals()[step]()
