"""Attributes hold the values that they were given, or refuse them."""

import hashlib
import io

import numpy as np
import pytest
from mlir import ir


@pytest.fixture(autouse=True)
def context():
    with ir.Context(), ir.Location.unknown():
        yield


def limits(name):
    width = 64 if name == "index" else int(name.lstrip("sui"))
    low = 0 if name.startswith("ui") else -(2 ** (width - 1))
    return low, 2 ** (width - name.startswith("si")) - 1


TYPES = [f"{kind}{width}" for kind in ("i", "si", "ui") for width in (2, 8, 32, 63, 64, 65, 128, 300)] + ["index"]


@pytest.mark.parametrize("name", TYPES)
def test_an_integer_is_made_and_read_whole(name):
    low, high = limits(name)
    for value in {low, low + 1, max(low, -1), 0, 1, high // 2, high // 2 + 1, high}:
        attribute = ir.IntegerAttr.get(ir.Type.parse(name), value)
        # A signless integer reads as signed, as it prints.
        expected = value - (high + 1) if name.startswith("i") and value > high // 2 else value
        assert attribute.value == int(attribute) == expected
        assert str(attribute) == f"{expected} : {name}"


@pytest.mark.parametrize("name", TYPES)
def test_an_integer_that_does_not_fit_is_refused(name):
    low, high = limits(name)
    for value in (low - 1, high + 1, 2**400):
        with pytest.raises(ValueError, match=f"does not fit {name}"):
            ir.IntegerAttr.get(ir.Type.parse(name), value)


def test_what_counts_as_an_integer():
    ui64 = ir.Type.parse("ui64")
    values = np.uint64(2**64 - 1), np.int8(3), True, ir.Attribute.parse("7 : i8")
    assert [ir.IntegerAttr.get(ui64, value).value for value in values] == [2**64 - 1, 3, 1, 7]
    for kind, value in ((ui64, 1.5), (ui64, None), (ir.F32Type.get(), 1)):
        with pytest.raises(TypeError):
            ir.IntegerAttr.get(kind, value)


def test_negative_elements_and_subscripts():
    assert list(ir.Attribute.parse("dense<[-1, 2]> : tensor<2xindex>")) == [-1, 2]
    for text in ("array<i32: 4, 5>", "[4, 5]"):
        attribute = ir.Attribute.parse(text)
        assert (int(attribute[-1]), int(attribute[-2])) == (5, 4)
        with pytest.raises(IndexError):
            attribute[-3]


@pytest.mark.parametrize("value", [True, False])
@pytest.mark.parametrize("size", [1, 7, 8, 9, 20, 5000])
def test_a_boolean_splat(size, value):
    parsed = ir.Attribute.parse(f"dense<{str(value).lower()}> : tensor<{size}xi1>")
    assert np.array(parsed).tolist() == size * [value]
    assert ir.DenseElementsAttr.get(np.full(size, value)) == parsed
    assert ir.DenseElementsAttr.get(np.array([value]), shape=[size]) == parsed


def test_a_splat_fills_a_buffer_that_has_no_strides():
    splat, expected = ir.Attribute.parse("dense<7> : tensor<50x40xi32>"), np.full((50, 40), 7, np.int32).tobytes()
    assert b"".join([splat]) == bytes(splat) == expected
    assert hashlib.sha256(splat).digest() == hashlib.sha256(expected).digest()
    assert ir.DenseElementsAttr.get(splat) == splat


def test_a_buffer_cannot_change_its_attribute():
    attribute = ir.Attribute.parse("dense<[1, 2]> : tensor<2xi8>")
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(b"xy").readinto(attribute)
    assert list(attribute) == [1, 2]


@pytest.mark.parametrize(
    "text",
    [f"dense<[0.5, 4.0]> : tensor<2x{name}>" for name in ("bf16", "f8E4M3FN", "tf32", "f80", "f128")]
    + [f"dense<[1, 2]> : tensor<2x{name}>" for name in ("i4", "i24", "ui128")]
    + ["dense<(1, 2)> : tensor<1xcomplex<i8>>"],
)
def test_a_type_with_no_buffer_format(text):
    with pytest.raises(BufferError, match="unsupported data type"):
        memoryview(ir.DenseElementsAttr(ir.Attribute.parse(text)))


def test_data_that_would_be_misread_is_refused():
    f32, i32 = ir.F32Type.get(), ir.IntegerType.get_signless(32)
    get, matrix = ir.DenseElementsAttr.get, ir.RankedTensorType.get([2, 3], f32)
    with pytest.raises(ValueError, match="byte order"):
        get(np.ones(2, np.dtype("f4").newbyteorder()), type=f32)
    with pytest.raises(ValueError, match="narrower"):
        get(np.array([1, 2], np.float32), type=ir.F64Type.get())
    with pytest.raises(ValueError, match="as many as the shape"):
        get(np.ones(3, bool), shape=[5])
    with pytest.raises(ValueError, match="as many as the shape"):
        get(2 * [ir.IntegerAttr.get(i32, 1)], type=ir.RankedTensorType.get([5], i32))
    with pytest.raises(ValueError, match="row-major"):
        ir.DenseResourceElementsAttr.get_from_buffer(np.ones((2, 3), np.float32, order="F"), "weights", matrix)


def test_a_resource_of_rank_zero():
    kind = ir.RankedTensorType.get([], ir.F32Type.get())
    module = ir.Module.create()
    module.operation.attributes["a.b"] = ir.DenseResourceElementsAttr.get_from_buffer(np.array(1, "f4"), "one", kind)
    assert 'one: "0x040000000000803F"' in str(module)
