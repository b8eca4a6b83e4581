"""Hand-written gpu dialect code."""

import numpy as np
import pytest
from devices import mostly_vulkan
from mlir import jit
from numpy.testing import assert_array_equal

AXPY = """
module attributes {gpu.container_module} {
  gpu.module @"my kernels" {
    func.func private @scale(%a: f32, %x: f32) -> f32 {
      %product = arith.mulf %a, %x : f32
      return %product : f32
    }
    gpu.func @axpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
      %c0 = arith.constant 0 : index
      %block = gpu.block_id x
      %width = gpu.block_dim x
      %thread = gpu.thread_id x
      %i = affine.apply affine_map<(b, t)[w] -> (b * w + t)>(%block, %thread)[%width]
      %n = memref.dim %y, %c0 : memref<?xf32>
      %inside = arith.cmpi ult, %i, %n : index
      scf.if %inside {
        %u = memref.load %x[%i] : memref<?xf32>
        %v = memref.load %y[%i] : memref<?xf32>
        %product = func.call @scale(%a, %u) : (f32, f32) -> f32
        %sum = arith.addf %product, %v : f32
        memref.store %sum, %y[%i] : memref<?xf32>
      }
      gpu.return
    }
  }
  func.func @axpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>, %blocks: index, %threads: index) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @"my kernels"::@axpy blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%a : f32, %x : memref<?xf32>, %y : memref<?xf32>)
    return
  }
}"""


def launch(parameters, body, threads=1, attributions=""):
    """A function that launches one block, in which %t is the thread."""
    return f"""
    func.func @f({parameters}) {{
      %c1 = arith.constant 1 : index
      %threads = arith.constant {threads} : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%t, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {attributions} {{
        {body}
        gpu.terminator
      }}
      return
    }}"""


@mostly_vulkan
def test_the_launch_chooses_the_sizes(build):
    axpy, x = build(AXPY).axpy, np.arange(100, dtype=np.float32)
    for blocks, threads in ((4, 32), (15, 7), (2, 3), (0, 8)):
        y = np.ones(100, np.float32)
        axpy(2.0, x, y, blocks, threads)
        assert_array_equal(y, 1 + 2 * x * (x < blocks * threads))
    with pytest.raises(jit.ExecutionError, match="a size is negative or too large"):
        axpy(2.0, x, y, 2**32 + 1, 1)
    with pytest.raises(jit.ExecutionError, match="two of its arguments share; pass a copy"):
        axpy(2.0, y[1:], y[:-1], 1, 4)
    assert_array_equal(y, 1)


def test_scalars_of_each_type(build):
    values = {"i1": True, "i8": -7, "f64": np.pi, "i16": -300, "i64": -(2**40) - 1, "index": -5, "f32": 0.1, "i32": 9}
    parameters = ", ".join(f"%{type}: {type}, %to_{type}: memref<{type}>" for type in values)
    f = build(launch(parameters, "\n".join(f"memref.store %{t}, %to_{t}[] : memref<{t}>" for t in values))).f
    cells = [np.zeros((), dtype) for dtype in ("?", "i1", "f8", "i2", "i8", "i8", "f4", "i4")]
    f(*(argument for pair in zip(values.values(), cells, strict=True) for argument in pair))
    assert cells == [np.array(value, cell.dtype) for value, cell in zip(values.values(), cells, strict=True)]


def test_explicit_copies_and_tokens_in_a_loop(build):
    f = build("""
    !host = memref<?xi32>
    !device = memref<?xi32, #gpu.address_space<global>>
    func.func @f(%x: !host, %rounds: index) -> !host {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %three = arith.constant 3 : i32
      %n = memref.dim %x, %c0 : !host
      %any = memref.cast %x : !host to memref<*xi32>
      gpu.host_register %any : memref<*xi32>
      %t0 = gpu.wait async
      %a, %t1 = gpu.alloc async [%t0] (%n) : !device
      %b, %t2 = gpu.alloc async [%t1] (%n) : !device
      %t3 = gpu.memcpy async [%t2] %a, %x : !device, !host
      %t4 = gpu.memset async [%t3] %b, %three : !device, i32
      %t5 = scf.for %round = %c0 to %rounds step %c1 iter_args(%token = %t4) -> !gpu.async.token {
        %next = gpu.launch async [%token] blocks(%i, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
                                          threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
          %u = memref.load %a[%i] : !device
          %v = memref.load %b[%i] : !device
          %product = arith.muli %u, %v : i32
          memref.store %product, %b[%i] : !device
          gpu.terminator
        }
        scf.yield %next : !gpu.async.token
      }
      %y = memref.alloc(%n) : !host
      %t6 = gpu.memcpy async [%t5] %y, %b : !host, !device
      %t7 = gpu.dealloc async [%t6] %a : !device
      gpu.wait [%t7]
      return %y : !host
    }""").f
    x = np.arange(9, dtype=np.int32)
    assert_array_equal(f(x, 3), 3 * x**3)


def test_views_private_memory_and_atomics(build):
    body = """
      %row = memref.subview %x[%t, 1] [1, 3] [1, 2] : memref<4x8xi32> to memref<3xi32, strided<[2], offset: ?>>
      %copy = memref.alloca() : memref<3xi32>
      linalg.copy ins(%row : memref<3xi32, strided<[2], offset: ?>>) outs(%copy : memref<3xi32>)
      affine.for %i = 0 to 3 {
        %value = memref.load %copy[%i] : memref<3xi32>
        %old = memref.atomic_rmw addi %value, %sums[%i] : (i32, memref<3xi32>) -> i32
      }"""
    x, sums = np.arange(32, dtype=np.int32).reshape(4, 8), np.zeros(3, np.int32)
    build(launch("%x: memref<4x8xi32>, %sums: memref<3xi32>", body, 4)).f(x, sums)
    assert_array_equal(sums, x[:, 1:7:2].sum(0))


def test_workgroup_memory_and_a_barrier(build):
    shared = "memref<64xf32, #gpu.address_space<workgroup>>"
    body = f"""
      %mine = memref.load %x[%t] : memref<64xf32>
      memref.store %mine, %shared[%t] : {shared}
      gpu.barrier
      %opposite = affine.apply affine_map<(t) -> (63 - t)>(%t)
      %theirs = memref.load %shared[%opposite] : {shared}
      memref.store %theirs, %x[%t] : memref<64xf32>"""
    f = build(launch("%x: memref<64xf32>", body, 64, f"workgroup(%shared : {shared})")).f
    if build.device == "simulator":
        pytest.skip("assembled, but the simulator has no barriers")
    x = np.arange(64, dtype=np.float32)
    f(x)
    assert_array_equal(x, np.arange(64)[::-1])
