"""The onnx package's own node tests: none may crash or be silently wrong."""

import importlib
import warnings
from collections import Counter

import onnx_nodes
from mlir.jit.importers import child
from onnx.backend.test.case import node

LEAST_SHARE = 0.69


def test_every_node(tmp_path, monkeypatch, record_property):
    # A new Python for each of thousands of tests would take an hour.
    importlib.import_module("mlir.jit.importers.external.onnx_lowering")
    importlib.import_module("onnx.reference.ops")
    monkeypatch.setattr(child, "_spawn", child._fork)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = node.collect_testcases(None)
    verdicts = {case.name: onnx_nodes.verdict(case, tmp_path) for case in cases}
    counts = Counter(verdict for verdict, _ in verdicts.values())
    record_property("summary", f"ONNX's {len(cases)} node tests: {dict(counts)}")
    for case in cases:
        verdict, details = verdicts[case.name]
        inputs = case.data_sets[0][0]
        tensors = len(inputs) > 1 and all(hasattr(value, "dtype") for value in inputs)
        if verdict == "refused" and "not supported" not in details and tensors and "_expanded" not in case.name:
            verdicts[f"{case.name}, with constants"] = onnx_nodes.verdict(onnx_nodes.with_constants(case), tmp_path)
    assert {name: found for name, found in verdicts.items() if found[0] in ("crashes", "wrong")} == {}
    assert counts["passes"] >= LEAST_SHARE * len(cases)
