"""The back end of `torch.compile(module, backend="mlir")`, which PyTorch finds through an entry point."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._subclasses.fake_tensor import unset_fake_temporarily

from ..errors import CompileError
from ..importers import child
from . import graphs, progress
from .builder import Builder

_NAME = "torch.compile"
_OPTIONS = "threads", "target", "cache"
_GRADIENTS = "it needs gradients; for inference, call it under torch.no_grad()"


def _needs_gradients(module: Any, inputs: Sequence[Any]) -> Any:
    raise CompileError(_GRADIENTS)


def _compile(module: Any, inputs: Sequence[Any], builder: Builder) -> Any:
    """Parameters stay arguments: PyTorch reuses a graph for other instances, and after their values change."""

    def for_inference(traced: Any, _: Sequence[Any]) -> Callable[[list[Any]], list[Any]]:
        # The graph's constants are real tensors.
        with unset_fake_temporarily():
            graph = graphs.Graph(_NAME, traced, {}, builder)
        function = graph.program["main"]

        def call(values: list[Any]) -> list[Any]:
            results = function(*graph.arguments(values))
            return graph.outputs(results if isinstance(results, tuple) else [results])

        call._boxed_call = True  # type: ignore[attr-defined]
        return call

    tensors = [value for value in inputs if torch.is_tensor(value)]
    if torch.is_grad_enabled() and any(value.requires_grad for value in tensors):
        raise CompileError(_GRADIENTS)
    made = [node.meta.get("example_value") for node in module.graph.nodes]
    for value in filter(torch.is_tensor, (*tensors, *made)):
        if value.device.type != "cpu" or value.layout != torch.strided:
            raise CompileError(f"it has a {value.layout} tensor on {value.device}, not a dense one on the CPU")
    compiler = aot_autograd(
        fw_compiler=_needs_gradients, inference_compiler=for_inference, decompositions=graphs.decompositions()
    )
    return compiler(module, inputs)


def backend(module: Any, inputs: Sequence[Any], *, options: Mapping[str, Any] | None = None) -> Any:
    if unknown := set(options or ()) - set(_OPTIONS):
        raise TypeError(f"the mlir back end has no option {unknown.pop()!r}, only {', '.join(_OPTIONS)}")
    child.require("fx", 'torch.compile(backend="mlir")')
    with progress.shown(_NAME) as report:
        builder = Builder(report, **(options or {}))
        try:
            return _compile(module, inputs, builder)
        except torch._dynamo.exc.RestartAnalysis:
            raise
        except Exception as error:
            reason = str(error).removeprefix(f"{_NAME}: ").strip()
    warnings.warn(f"mlir.jit leaves a graph to PyTorch: {reason}", stacklevel=1)
    return module.forward
