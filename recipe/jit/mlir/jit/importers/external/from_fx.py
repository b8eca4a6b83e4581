"""A functional graph of PyTorch's ATen ops, in a forked child."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch_mlir import ir
from torch_mlir.extras import fx_importer

from . import finishing
from .editing import context, run


class _Layers(fx_importer.ContextCache):
    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        return ir.Location.name(node.meta.get("layer", node.name))


def convert(folder: Path, graph: torch.fx.GraphModule, weights: Mapping[int, str]) -> tuple[str, dict[str, Any]]:
    with context() as made:
        importer = fx_importer.FxImporter(context=made)
        importer._cc = _Layers(made)
        function = importer.import_graph_module(graph)
        # PyTorch has traced every broadcast, so no dynamic size needs to be tested for 1.
        function.attributes["torch.assume_strict_symbolic_shapes"] = ir.UnitAttr.get()
        run(importer.module, finishing.FROM_PYTORCH)
        return finishing.finish(importer.module, finishing.from_torch, weights), {}
