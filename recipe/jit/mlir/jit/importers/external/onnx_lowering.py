"""Run torch-mlir on an ONNX graph. An op that it cannot take is replaced by ONNX's definition of it."""

from collections.abc import Mapping

import onnx
from torch_mlir import ir
from torch_mlir.extras import onnx_importer

from . import Refusal, finishing, onnx_faults, onnx_graph
from .editing import context


class _Types(onnx_importer.ContextCache):
    def type_proto_to_type(self, tp: onnx.TypeProto) -> ir.Type:
        """The importer would take an unknown rank for 0."""
        if tp and tp.tensor_type.elem_type and not tp.tensor_type.HasField("shape"):
            return ir.Type.parse(f"!torch.vtensor<*,{self.tensor_element_type(tp.tensor_type.elem_type)}>")
        return super().type_proto_to_type(tp)


def _attempt(model: onnx.ModelProto, weights: Mapping[str, str]) -> str:
    onnx_faults.refuse_nodes(model)
    with context() as made:
        model.graph.name = "main"
        info = onnx_importer.ModelInfo(model, config=onnx_importer.Config(function_expansion_allowlists_by_domain={}))
        module = info.create_module(made)
        onnx_importer.NodeImporter.define_function(info.main_graph, module.operation, _Types(made)).import_all()
        module.operation.verify()
        finishing.from_onnx(module)
        names = enumerate(info.main_graph.input_map)
        literals = {n: f"dense_resource<{weights[name]}>" for n, name in names if name in weights}
        return finishing.finish(module, finishing.from_torch, literals)


def lower(model: onnx.ModelProto, weights: Mapping[str, str]) -> str:
    first, tried = None, set()
    while True:
        try:
            return _attempt(model, weights)
        except Refusal as refusal:
            node = next((node for node in onnx_graph.nodes(model) if node.name == refusal.layer), None)
            if first is None and node is not None and node.op_type not in str(refusal):
                refusal.args = (f"{refusal} (in ONNX's {node.op_type})",)
            first = first or refusal
            if node is None or node.op_type in tried or not (expanded := onnx_graph.expand(model, node)):
                raise first from None
            tried.add(node.op_type)
            model = expanded
