"""Uses of the bindings that both run and pass mypy. Each `type: ignore` marks one that must do neither."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from mlir import ir
from mlir.dialects import arith, func, gpu, linalg, llvm, nvgpu, pdl, quant, scf, smt, sparse_tensor, tensor, transform
from mlir.dialects.transform import interpreter, structured
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager


@contextmanager
def refused() -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError):
        return
    raise AssertionError("the call worked")


def build_and_compile() -> None:
    module = ir.Module.create()
    i32, index = ir.IntegerType.get_signless(32), ir.IndexType.get()
    with ir.InsertionPoint(module.body):
        function = func.FuncOp("total", ir.FunctionType.get((i32,), (i32,)))
        with ir.InsertionPoint(function.add_entry_block()):
            start, stop = arith.constant(index, 0), arith.constant(index, 4)
            step = arith.ConstantOp(index, ir.IntegerAttr.get(index, np.int64(1)))
            loop = scf.ForOp(start, stop, step, function.arguments)
            with ir.InsertionPoint(loop.body):
                scf.YieldOp([arith.addi(loop.inner_iter_args[0], arith.constant(i32, 2))])
            func.ReturnOp(loop.results)
            with refused():
                arith.constant(i32)  # type: ignore[call-arg]
    assert [result.type for result in loop.results] == [i32]
    assert len(loop.operands[1:]) == 3 and loop.operands[0] == start
    assert "sym_name" in function.attributes and len(list(function.attributes)) == 2
    assert [len(region.blocks) for region in loop.regions] == [1]
    assert len(loop.operation.block.successors) == len(loop.operation.block.predecessors) == 0

    names = []

    def visit(operation: ir.Operation) -> ir.WalkResult:
        names.append(operation.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    module.operation.walk(visit)
    assert names[:2] == ["builtin.module", "func.func"] and names[-1] == "builtin.module"
    assert module.operation.get_asm(binary=True, use_name_loc_as_prefix=True).startswith(b"module")
    module.operation.write_bytecode(io.BytesIO())

    manager = PassManager("builtin.module")
    manager.add("convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts")
    manager.run(operation=module.operation)
    ExecutionEngine(module, enable_object_dump=True).dump_to_object_file(Path("total.o"))
    with refused():
        PassManager.parse(["cse"])  # type: ignore[arg-type]


def builtin_types_and_attributes() -> None:
    f32 = ir.F32Type.get()
    assert ir.BF16Type.get().width == 16
    assert ir.MemRefType.get((2, 3), f32, layout=None).shape == [2, 3]
    dense = ir.DenseElementsAttr.get(np.arange(3, dtype=np.int32))
    assert list(ir.DenseIntElementsAttr(dense)) == [0, 1, 2]
    assert list(ir.DenseFPElementsAttr(ir.DenseElementsAttr.get([ir.FloatAttr.get(f32, 1.5)]))) == [1.5]
    assert [entry.name for entry in ir.DictAttr.get({"a": dense})] == ["a"]
    identity = ir.AffineMapAttr.get(ir.AffineMap.get_identity(2)).value
    assert [str(result.shift_dims(2, 1)) for result in identity.results] == ["d1", "d2"]
    place = ir.Location.file("a.py", 1, 2, 3, 4)
    assert place.is_a_file() and (place.filename, place.end_col) == ("a.py", 4)
    try:
        ir.Module.parse("nonsense")
    except ir.MLIRError as error:
        assert error.error_diagnostics[0].severity is ir.DiagnosticSeverity.ERROR
    with refused():
        ir.ComplexType.get(arg0=f32)  # type: ignore[call-arg]


def dialect_types_and_attributes() -> None:
    i8, f32 = ir.IntegerType.get_signless(8), ir.F32Type.get()
    pointer = llvm.PointerType.get(3)
    assert pointer.address_space == 3 and llvm.StructType.get_literal([pointer, i8], packed=True).packed
    level = sparse_tensor.EncodingAttr.build_level_type(sparse_tensor.LevelFormat.compressed)
    encoding = sparse_tensor.EncodingAttr.get([level], None, None, 32, 16)
    assert encoding.crd_width == 16 and ir.RankedTensorType.get([8], f32, encoding).encoding == encoding
    binary = gpu.ObjectAttr.get(ir.Attribute.parse("#nvvm.target"), gpu.CompilationTarget.Fatbin, b"code")
    assert binary.object == b"code" and binary.properties is None
    assert pdl.RangeType.get(pdl.ValueType.get()).element_type == pdl.ValueType.get()
    assert quant.UniformQuantizedType.get(quant.QuantizedType.FLAG_SIGNED, i8, f32, 0.5, 0, -8, 7).scale == 0.5
    assert quant.CalibratedQuantizedType.get(f32, -1.0, 1.0).max == 1.0
    assert transform.ParamType.get(i8).type == i8
    assert str(smt.BitVectorType.get(4)) == "!smt.bv<4>"
    shared = ir.MemRefType.get([8, 8], f32, memory_space=ir.Attribute.parse("3"))
    assert "tensormap.descriptor" in str(nvgpu.TensorMapDescriptorType.get(shared, 0, 0, 0, 0))
    with refused():
        llvm.PointerType.get(space=3)  # type: ignore[call-arg]
    with refused():
        encoding.widths  # type: ignore[attr-defined]  # noqa: B018


def schedules() -> None:
    payload, schedule = ir.Module.create(), ir.Module.create()
    with ir.InsertionPoint(payload.body):
        matrix = tensor.empty([4, 4], ir.F32Type.get())
        product = linalg.matmul(matrix, matrix, outs=[matrix])
    dimensions = linalg.infer_contraction_dimensions(product.owner)
    assert dimensions is not None and list(dimensions.k) == [2]
    schedule.operation.attributes["transform.with_named_sequence"] = ir.UnitAttr.get()
    handle = transform.AnyOpType.get()
    with ir.InsertionPoint(schedule.body):
        sequence = transform.NamedSequenceOp("__transform_main", [handle], [])
        with ir.InsertionPoint(sequence.body):
            found = structured.MatchOp.match_op_names(sequence.bodyTarget, ["linalg.matmul"])
            transform.ReplicateOp(found, [found])
            structured.TileUsingForOp([handle], found.result, sizes=[2])
            transform.YieldOp()
    options = interpreter.TransformOptions()
    options.expensive_checks = False
    interpreter.apply_named_sequence(payload, sequence, schedule, options)
    assert "scf.for" in str(payload)


pool = ir.ThreadPool()
with ir.Context(thread_pool=pool) as context, ir.Location.unknown():
    assert context.get_num_threads() == pool.get_max_concurrency()
    build_and_compile()
    builtin_types_and_attributes()
    dialect_types_and_attributes()
    schedules()
