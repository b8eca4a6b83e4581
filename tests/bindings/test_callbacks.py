"""An exception in a caster, or in any other callback, comes out of the call that ran it."""

import io

import pytest
from mlir import ir
from mlir.dialects import arith, llvm


@pytest.fixture(autouse=True)
def context():
    with ir.Context(), ir.Location.unknown():
        yield


def fail(*arguments, **options):
    raise KeyError("mine")


@pytest.fixture
def break_caster():
    """Make the caster of a class of types or attributes raise, during one test."""
    broken = []

    def register(kind):
        broken.append(kind)
        ir.register_type_caster(kind.static_typeid, replace=True)(fail)

    yield register
    for kind in broken:
        ir.register_type_caster(kind.static_typeid, replace=True)(kind)


def test_a_type_caster_that_raises(break_caster):
    op = ir.Module.parse("%x = arith.constant 1.0 : f16").body.operations[0]
    f16 = ir.F16Type.get()
    reads = [
        lambda: ir.Type.parse("f16"),
        lambda: op.result.type,
        lambda: op.results.types,
        lambda: op.attributes["value"].type,
        lambda: ir.TypeAttr.get(f16).value,
        lambda: ir.VectorType.get([2], f16).element_type,
        lambda: llvm.StructType.get_literal([f16]).body,
    ]
    break_caster(ir.F16Type)
    for read in reads:
        with pytest.raises(KeyError, match="mine"):
            read()


def test_an_attribute_caster_that_raises(break_caster):
    array = ir.ArrayAttr.get([ir.UnitAttr.get()])
    op = ir.Operation.parse("module attributes {a.b} {}")
    break_caster(ir.UnitAttr)
    for read in (
        lambda: ir.Attribute.parse("unit"),
        lambda: array[0],
        lambda: list(array),
        lambda: op.attributes["a.b"],
    ):
        with pytest.raises(KeyError, match="mine"):
            read()


def test_a_value_caster_that_raises():
    def fail(value):
        raise KeyError("mine")

    with ir.Context():
        op = ir.Module.parse("%x = arith.constant 1.0 : tf32").body.operations[0]
        ir.register_value_caster(ir.FloatTF32Type.static_typeid)(fail)
        for read in (lambda: op.result, lambda: op.results[0], lambda: list(op.results)):
            with pytest.raises(KeyError, match="mine"):
                read()


def test_an_attribute_builder_that_raises():
    one, name = arith.constant(ir.IndexType.get(), 1), "Arith_CmpIPredicateAttr"
    original = ir.AttrBuilder.get(name)
    ir.AttrBuilder.insert(name, fail, replace=True)
    try:
        with pytest.raises(KeyError, match="mine"):
            arith.cmpi(arith.CmpIPredicate.eq, one, one)
    finally:
        ir.AttrBuilder.insert(name, original, replace=True)


@pytest.mark.parametrize("element", [1, None, "i32"])
def test_a_list_argument_with_no_mlir_object_in_it(element):
    with pytest.raises(TypeError):
        llvm.StructType.get_literal([element])


def test_a_file_that_raises():
    class Full(io.RawIOBase):
        write = fail

    op = ir.Operation.parse("module {}")
    for write in (lambda: op.print(file=Full()), lambda: op.write_bytecode(Full())):
        with pytest.raises(KeyError, match="mine"):
            write()


def test_a_walk_that_raises():
    op = ir.Operation.parse("module {}")
    for walk in (lambda: op.walk(fail), lambda: ir.SymbolTable.walk_symbol_tables(op, True, fail)):
        with pytest.raises(RuntimeError, match="mine"):
            walk()
