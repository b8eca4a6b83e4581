"""A handle keeps alive what it points into, and no longer than it must. Freed memory is overwritten meanwhile."""

import ctypes
import gc
import weakref

import harness
import numpy as np
import pytest
from mlir import ir, runtime
from mlir.dialects import arith, func
from mlir.passmanager import PassManager

SOURCE = """module {
  func.func @f(%x: i32) -> i32 {
    %y = arith.addi %x, %x : i32
    return %y : i32
  }
}"""


def function(top):
    return top.regions[0].blocks[0].operations[0]


def entry(top):
    return function(top).regions[0].blocks[0]


def walked(top):
    found = []
    top.walk(lambda op: found.append(op) or ir.WalkResult.INTERRUPT)
    return found[0]


def built(top):
    with ir.InsertionPoint.at_block_begin(entry(top)):
        return arith.constant(ir.IndexType.get(), 7)


# How to reach a handle, and how to get from it to an op.
HANDLES = {
    "op": (function, lambda op: op),
    "region": (lambda top: function(top).regions[0], lambda region: region.owner),
    "block": (entry, lambda block: block.owner),
    "argument": (lambda top: entry(top).arguments[0], lambda value: value.owner.owner),
    "result": (lambda top: entry(top).operations[0].result, lambda value: value.owner),
    "operand": (lambda top: entry(top).operations[1].operands[0], lambda value: value.owner),
    "use": (lambda top: next(entry(top).arguments[0].uses), lambda use: use.owner),
    "iterator": (lambda top: iter(entry(top).operations), next),
    "parent": (lambda top: entry(top).operations[0].parent, lambda op: op),
    "symbol": (lambda top: ir.SymbolTable(top)["f"], lambda op: op),
    "walked": (walked, lambda op: op),
    "capsule": (lambda top: ir.Operation._CAPICreate(function(top).operation._CAPIPtr), lambda op: op),
    "built": (built, lambda value: value.owner),
}


@pytest.fixture(autouse=True)
def context():
    with ir.Context() as context, ir.Location.unknown():
        yield context
    gc.collect()
    assert context._get_live_module_count() == 0
    if hasattr(context, "_get_live_operation_count"):  # only MLIR 21 counts them
        assert context._get_live_operation_count() == 0


def whole(op):
    gc.collect()
    op = op.operation
    while op.name != "builtin.module":
        op = op.parent
    return str(op)


@pytest.mark.parametrize("parse", [ir.Module.parse, ir.Operation.parse], ids=["Module", "Operation"])
@pytest.mark.parametrize("name", HANDLES)
def test_a_handle_keeps_its_module(name, parse):
    reach, to_op = HANDLES[name]
    handle = reach(parse(SOURCE).operation)
    assert "func.func @f" in whole(to_op(handle))


def move_before(op, target):
    op.move_before(function(target.operation))


def move_after(op, target):
    op.move_after(function(target.operation))


def append(op, target):
    target.body.append(op)


def insert_symbol(op, target):
    ir.SymbolTable(target.operation).insert(op.detach_from_parent())


def move_block(op, target):
    home = func.FuncOp("h", op.type, ip=ir.InsertionPoint(target.body))
    op.entry_block.append_to(home.body)


@pytest.mark.parametrize("move", [move_before, move_after, append, insert_symbol, move_block])
def test_a_handle_follows_its_op_to_another_module(context, move):
    first, second = ir.Module.parse(SOURCE), ir.Module.parse("func.func private @g()")
    inner = entry(first.operation).operations[0]
    move(function(first.operation), second)
    del first, second
    assert "@g" in whole(inner)
    assert context._get_live_module_count() == 1


def test_a_handle_to_an_erased_op_raises():
    module = ir.Module.parse(SOURCE)
    inner = entry(module.operation).operations[0]
    function(module.operation).erase()
    with pytest.raises(RuntimeError, match="invalidated"):
        str(inner)


@pytest.mark.parametrize("last", ["inner", "outer"])
def test_a_module_in_another_is_destroyed_once(last):
    modules = {"inner": ir.Module.parse(SOURCE), "outer": ir.Module.create()}
    modules["outer"].body.append(modules["inner"].operation)
    kept = modules.pop(last)
    modules.clear()
    assert "func.func @f" in str(kept)


def test_a_module_keeps_the_context_of_each_of_its_ops():
    before, module = ir.Context._get_live_count(), ir.Module.create()
    module.body.append(ir.Operation.parse(SOURCE, context=ir.Context()))
    gc.collect()
    assert ir.Context._get_live_count() == before + 1
    del module
    assert ir.Context._get_live_count() == before


def test_a_handle_keeps_a_detached_op(context):
    module = ir.Module.parse(SOURCE)
    inner = entry(module.operation).operations[0]
    function(module.operation).detach_from_parent()
    del module
    assert context._get_live_module_count() == 0
    assert "func.func @f" in str(inner.parent)


def test_a_symbol_table_invalidates_all_that_it_erases():
    module = ir.Module.parse(SOURCE)
    inner = entry(module.operation).operations[0]
    del ir.SymbolTable(module.operation)["f"]
    with pytest.raises(RuntimeError, match="invalidated"):
        str(inner)


def test_a_pass_manager_keeps_its_context():
    before = ir.Context._get_live_count()
    manager = PassManager("any", ir.Context())
    manager.add("cse")
    assert (str(manager), ir.Context._get_live_count()) == ("any(cse)", before + 1)


def test_a_function_keeps_its_engine():
    engine = harness.jit("""func.func @f() -> i32 attributes {llvm.emit_c_interface} {
      %c = arith.constant 9 : i32
      return %c : i32
    }""")
    nine, alive, result = engine.lookup("f"), weakref.ref(engine), ctypes.c_int32()
    del engine
    nine((ctypes.c_void_p * 1)(ctypes.addressof(result)))
    assert result.value == 9
    del nine
    assert alive() is None


@pytest.mark.parametrize("shape", [(), (100,)])
@pytest.mark.parametrize("ranked", [True, False])
def test_a_descriptor_and_its_view_keep_the_array(shape, ranked):
    array = np.full(shape, 2, np.float32)
    alive = weakref.ref(array)
    describe = runtime.get_ranked_memref_descriptor if ranked else runtime.get_unranked_memref_descriptor
    pointer = ctypes.pointer(describe(array))
    del array
    view = runtime.ranked_memref_to_numpy(pointer) if ranked else runtime.unranked_memref_to_numpy(pointer, np.float32)
    del pointer
    gc.collect()
    assert alive() is not None
    assert (view == 2).all()
    del view
    assert alive() is None


def test_a_call_does_not_leave_its_arrays_to_the_collector():
    engine, x = harness.jit(harness.SQUARE), np.ones(4, np.float32)
    alive = weakref.ref(x)
    gc.disable()
    try:
        harness.call(engine, "square", x, x)
        del x
        assert alive() is None
    finally:
        gc.enable()
