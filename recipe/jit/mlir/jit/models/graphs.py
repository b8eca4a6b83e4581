"""Compile a functional graph of ATen ops, from torch.export or from torch.compile."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..calling import dlpack
from ..errors import CompileError
from ..importers import child
from ..importers.external import INLINE_ELEMENTS
from . import aten
from .builder import Builder

_HINTS = "_assert_tensor_metadata", "sym_constrain_range", "sym_constrain_range_for_size"
"""Ops that only inform the tracer."""


def decompositions() -> dict[Any, Any]:
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table

    return {**get_decomposition_table(), **aten.RULES}


def argument(value: Any) -> Any:
    return value.detach().resolve_conj().resolve_neg() if isinstance(value, torch.Tensor) else value


def tensor(result: Any) -> Any:
    if not isinstance(result, np.ndarray):
        return result
    if result.dtype.name == "bfloat16":
        return torch.from_numpy(result.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(result)


def _array(value: torch.Tensor) -> NDArray[Any]:
    return dlpack.view(argument(value).cpu().contiguous())


def _layer(node: torch.fx.Node) -> str:
    """The path of the innermost module, or the op's own name outside any."""
    paths = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values()]
    return str(paths[-1] if paths and paths[-1] else node.name)


class Graph:
    """`frozen` has the values of some placeholders, by name. The others are given at each call."""

    def __init__(self, name: str, module: Any, frozen: Mapping[str, torch.Tensor], builder: Builder) -> None:
        graph, values = module.graph, dict(frozen)
        self._tidy(name, module)
        given = [node for node in graph.find_nodes(op="placeholder") if node.name not in values]
        self.taken = [n for n, node in enumerate(given) if node.users or torch.is_tensor(node.meta.get("val"))]
        """Which of the inputs the function takes."""
        for node in set(given) - {given[n] for n in self.taken}:
            graph.erase_node(node)
        for node in graph.find_nodes(op="get_attr"):
            if torch.is_tensor(value := getattr(module, node.target, None)):
                with graph.inserting_before():
                    new = graph.placeholder(f"lifted_{node.name}")
                new.meta, values[new.name] = node.meta, value
                node.replace_all_uses_with(new)
                graph.erase_node(node)
        end = graph.output_node()
        self._outputs = [_COMPUTED if isinstance(value, torch.fx.Node) else value for value in end.args[0]]
        end.args = (tuple(value for value in end.args[0] if isinstance(value, torch.fx.Node)),)
        if not end.args[0]:
            raise CompileError(f"{name}: it returns no tensor")
        literals, weights = _constants(graph.find_nodes(op="placeholder"), values)

        def convert() -> child.Imported:
            return child.Imported(child.convert("fx", name, module, literals).text, weights, {})

        def key() -> list[Any]:
            module.recompile()
            layers = [node.meta["layer"] for node in graph.nodes]
            texts = module.print_readable(print_output=False), layers, literals, child.versions("fx")
            return [texts, weights]

        self.program, _ = builder.build(name, key, convert)

    @staticmethod
    def _tidy(name: str, module: Any) -> None:
        for node in list(module.graph.nodes):
            node.meta["layer"] = _layer(node)
            if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
                raise CompileError(
                    f'{name}: layer "{_layer(node)}": {node.target} draws random numbers, which only PyTorch can do; '
                    "if the module is in training mode, call its eval()"
                )
            if getattr(node.target, "__name__", "").partition(".")[0] in _HINTS and not node.users:
                module.graph.erase_node(node)

    def arguments(self, inputs: Sequence[Any]) -> list[Any]:
        return [argument(inputs[n]) for n in self.taken]

    def outputs(self, results: Sequence[Any]) -> list[Any]:
        computed = map(tensor, results)
        return [next(computed) if value is _COMPUTED else value for value in self._outputs]


_COMPUTED = object()


def _constants(
    placeholders: Sequence[torch.fx.Node], values: Mapping[str, torch.Tensor]
) -> tuple[dict[int, str], dict[str, NDArray[Any]]]:
    """A literal for each frozen argument, and the resources that those name. Tied weights share one."""
    literals, weights, seen = {}, {}, dict[object, str]()
    for position, node in enumerate(placeholders):
        if (value := values.get(node.name)) is None:
            continue
        if value.numel() <= INLINE_ELEMENTS:
            literals[position] = f'dense<"0x{_array(value).tobytes().hex()}">' if value.numel() else "dense<>"
            continue
        name = seen.setdefault((value.data_ptr(), value.dtype, value.shape, value.stride()), f"weight{len(seen)}")
        if node.users and name not in weights:
            weights[name] = _array(value)
        literals[position] = f"dense_resource<{name}>"
    return literals, weights
