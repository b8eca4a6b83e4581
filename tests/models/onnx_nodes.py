"""Run a node test of the onnx package, and judge it."""

import copy
import dataclasses

import numpy as np
import onnx
from mlir import jit
from onnx.reference import ReferenceEvaluator

# The tests' own tolerances leave no room for sums in another order, or for halves that round once.
LEAST = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 2e-5}


def array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def difference(actual, expected, case):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape} for {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "biu":
        return "" if np.array_equal(actual, expected) else f"{actual.ravel()[:8]} for {expected.ravel()[:8]}"
    least = LEAST.get(expected.dtype.name, 0)
    actual, expected = actual.astype(float), expected.astype(float)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    close = np.isclose(actual, expected, max(case.rtol, least), max(case.atol, least * scale), equal_nan=True)
    return "" if close.all() else f"{actual[~close][:4]} for {expected[~close][:4]}"


def differences(results, expected, case):
    return "".join(difference(*pair, case) for pair in zip(results, map(array, expected), strict=True))


def with_constants(case):
    """The same case with one input. Real models have their axes, shapes and paddings as constants."""
    ((inputs, expected), *_), model = case.data_sets, copy.deepcopy(case.model)
    for value, data in zip(model.graph.input[1:], inputs[1:], strict=False):
        model.graph.initializer.append(onnx.numpy_helper.from_array(array(data), value.name))
    return dataclasses.replace(case, model=model, data_sets=[(inputs[:1], expected)])


def verdict(case, folder):
    """`passes`, `as defined`, `refused`, `crashes`, `raises` or `wrong`, and the details."""
    onnx.save(case.model, folder / "node.onnx")
    try:
        model = jit.load(folder / "node.onnx")
    except jit.CompileError as error:
        return "crashes" if "crashed" in str(error) else "refused", str(error).removeprefix(str(folder))
    for inputs, expected in case.data_sets:
        try:
            results = model(*map(array, inputs))
        except (jit.ExecutionError, MemoryError, TypeError, ValueError) as error:
            return "raises", str(error)
        results = results if len(expected) > 1 else [results]
        if (fault := differences(results, expected, case)) and "_expanded" in case.name:
            # Such a case has the outputs of the op itself, which may be more exact than its definition allows.
            feeds = dict(zip(model.inputs, map(array, inputs), strict=True))
            if not differences(results, ReferenceEvaluator(case.model).run(None, feeds), case):
                return "as defined", fault
        if fault:
            return "wrong", fault
    return "passes", ""
