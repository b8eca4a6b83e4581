"""A torch.nn.Module, through torch.export."""

import dataclasses
import inspect
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree as pytree

from ..errors import CompileError
from ..importers import child
from . import graphs
from .builder import Builder
from .model import Model


def _distinct(tree: Any) -> Any:
    """With tensors for arrays. One tensor that is given twice would be traced as one input."""
    leaves, spec = pytree.tree_flatten(tree)
    seen, changed = set(), False
    for position, value in enumerate(leaves):
        if isinstance(value, np.ndarray) or (torch.is_tensor(value) and id(value) in seen):
            leaves[position], changed = (
                graphs.tensor(value.copy()) if isinstance(value, np.ndarray) else value.clone(),
                True,
            )
        seen.add(id(value))
    # A ShapesCollection knows tensors by their identity, which a container's constructor may not keep.
    return pytree.tree_unflatten(leaves, spec) if changed else tree


def _paths(spec: Any, path: str) -> Iterator[str]:
    """A name for each leaf."""
    if spec.is_leaf():
        yield path or "output"
    named = isinstance(spec.context, list) and [*map(type, spec.context)] == [str] * spec.num_children
    for number, inner in enumerate(spec.children()):
        yield from _paths(
            inner, f"{path}.{spec.context[number]}".lstrip(".") if named else f"{path or 'output'}[{number}]"
        )


def _export(module: Any, examples: Any, dynamic_shapes: Any) -> Any:
    if examples is None:
        raise TypeError("a torch.nn.Module needs example_inputs: a tuple of its arguments, or a dict of them by name")
    if "transformers" in sys.modules:
        # Language models return a cache of keys and values, which torch.export does not know by itself.
        from transformers.integrations import executorch

        executorch.register_dynamic_cache_export_support()
    named = isinstance(examples, Mapping)
    args = () if named else tuple(examples) if isinstance(examples, tuple | list) else (examples,)
    kwargs = dict(examples) if named else {}
    # In the order of forward's parameters, which a call by position follows.
    order = [name for name in inspect.signature(module.forward).parameters if name in kwargs]
    args, kwargs = _distinct((args, {name: kwargs[name] for name in (*order, *kwargs)}))
    try:
        return torch.export.export(module, args, kwargs, dynamic_shapes=dynamic_shapes)
    except Exception as error:
        raise CompileError(f"{type(module).__name__}: torch.export cannot trace it: {str(error)[:2000]}") from error


def _decompose(name: str, exported: Any) -> Any:
    """With flat inputs and outputs: PyTorch would trace the constructors of their classes, and lose their constants."""
    entry = exported.module_call_graph[0]
    own, examples = entry.signature, exported.example_inputs
    inputs, outputs = (tuple(range(spec.num_leaves)) for spec in (own.in_spec, own.out_spec))
    flat = {"in_spec": pytree.tree_structure((inputs, {})), "out_spec": pytree.tree_structure(outputs)}
    entry.signature, exported.example_inputs = dataclasses.replace(own, **flat, forward_arg_names=None), None
    try:
        return exported.run_decompositions(graphs.decompositions())
    except Exception as error:
        raise CompileError(f"{name}: PyTorch cannot decompose its graph: {str(error)[:2000]}") from error
    finally:
        entry.signature, exported.example_inputs = own, examples


class TorchModel(Model):
    def __init__(self, name: str, exported: Any, builder: Builder) -> None:
        self._guards = getattr(exported.module(), "_guards_fn", None)
        if self._guards is None and exported.range_constraints:
            raise CompileError(f"{name}: a program with dynamic sizes needs its example_inputs, to check them")
        self._spec, self._out_spec = exported.call_spec
        names = exported.module_call_graph[0].signature.forward_arg_names
        given = [spec.arg for spec in exported.graph_signature.input_specs if spec.kind is InputKind.USER_INPUT]
        exported = _decompose(name, exported)
        signature = exported.graph_signature
        inputs, outputs = signature.input_specs, signature.output_specs
        written = [spec.target for spec in outputs if spec.kind is not OutputKind.USER_OUTPUT]
        values = {**exported.state_dict, **exported.constants}
        user = [spec.arg for spec in inputs if spec.kind is InputKind.USER_INPUT]
        own = [spec for spec in inputs if spec.kind is not InputKind.USER_INPUT]
        if other := [spec.arg.name for spec in own if not torch.is_tensor(values.get(spec.target))]:
            raise CompileError(f"{name}: it uses {other[0]!r}, which is an effect or an object, not a tensor")
        # A buffer that the module writes, such as a KV cache, stays the module's own.
        state = [spec.target for spec in own if spec.target in written]
        self._state = [values[target] for target in state]
        frozen = {spec.arg.name: values[spec.target] for spec in own if spec.target not in written}
        self._graph = graphs.Graph(name, exported.graph_module, frozen, builder)
        targets = [*state, *(arg.name for arg in user)]
        self._written = [self._graph.taken.index(targets.index(target)) for target in written]

        self._examples = [(arg.name, getattr(arg, "value", torch.Tensor)) for arg in given]
        positional, keywords = self._spec.children()
        self._keywords = list(keywords.context)
        names = [
            *(names or [f"arg{n}" for n in range(positional.num_children)])[: positional.num_children],
            *self._keywords,
        ]
        self._constants, start = {}, 0
        for key, spec in zip(names, (*positional.children(), *keywords.children()), strict=True):
            if spec.is_leaf() and self._examples[start][1] is not torch.Tensor:
                self._constants[key] = self._examples[start][1]
            start += spec.num_leaves
        super().__init__(name, self._graph.program, names, list(_paths(self._out_spec, "")))
        labels = [*state, *(arg.name for arg in given)]
        self._labels = [labels[n] for n in self._graph.taken]

    def _arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        named = self._bind(args, kwargs, self._constants)
        positional = tuple(named[name] for name in self.inputs if name not in self._keywords)
        try:
            leaves = self._spec.flatten_up_to((positional, {name: named[name] for name in self._keywords}))
        except ValueError as error:
            raise TypeError(f"{self.name}: the inputs are not nested as the examples were: {error}") from None
        for position, ((label, example), value) in enumerate(zip(self._examples, leaves, strict=True)):
            if isinstance(value, np.ndarray) and example is torch.Tensor:
                shared = value.flags.writeable and min(value.strides, default=0) >= 0
                leaves[position] = graphs.tensor(value if shared else value.copy())
            elif example is not torch.Tensor and (type(value) is not type(example) or value != example):
                raise ValueError(f"{self.name}: the input {label!r} was fixed at {example!r} by the example")
        if self._guards is not None:
            try:
                self._guards.forward(*leaves)
            except (AssertionError, AttributeError, IndexError) as error:
                shapes = ", ".join(
                    str(tuple(value.shape)) if torch.is_tensor(value) else repr(value) for value in leaves
                )
                raise ValueError(
                    f"{self.name}: the inputs do not fit the examples and dynamic_shapes: {error}; got {shapes}"
                ) from None
        return self._graph.arguments([*self._state, *leaves])

    def _answer(self, arguments: list[Any], results: tuple[Any, ...]) -> Any:
        outputs = self._graph.outputs(results)
        for position, value in zip(self._written, outputs, strict=False):
            arguments[position].copy_(value)
        return pytree.tree_unflatten(outputs[len(self._written) :], self._out_spec)


def load(module: Any, examples: Any, dynamic_shapes: Any, builder: Builder) -> Model:
    name = type(module).__name__
    child.require("fx", f"{name}: a PyTorch module")
    builder.report("tracing")
    # The trace drops contiguous() where a fused attention's strides allow, and its decomposition has other strides.
    with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings():
        # PyTorch warns of its own classes and its own recurrent layers.
        warnings.filterwarnings("ignore", ".*(LeafSpec|_flat_weights)")
        if not isinstance(module, torch.export.ExportedProgram):
            module = _export(module, examples, dynamic_shapes)
        elif examples is not None or dynamic_shapes is not None:
            raise TypeError("an ExportedProgram has its own inputs, so it takes no example_inputs or dynamic_shapes")
        return TorchModel(name, module, builder)
