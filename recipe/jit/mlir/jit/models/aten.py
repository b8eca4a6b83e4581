"""Restate the ATen ops that torch-mlir lacks or gets wrong as ops that it gets right."""

import math
from collections.abc import Callable
from typing import Any

import torch

aten = torch.ops.aten
RULES: dict[Any, Callable[..., Any]] = {}
"""Decompositions. One that gives NotImplemented leaves its op."""


def _rule(*ops: Any) -> Callable[[Callable[..., Any]], None]:
    return lambda function: RULES.update(dict.fromkeys(ops, function))


@_rule(aten.sort.stable)
def _sort(x: Any, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    """Every sort is stable."""
    return aten.sort.default(x, dim, descending)


@_rule(aten.isfinite.default)
def _isfinite(x: Any) -> Any:
    return x.abs() < math.inf if x.is_floating_point() else torch.ones_like(x, dtype=torch.bool)


@_rule(aten.pow.Tensor_Scalar)
def _pow(x: Any, exponent: Any) -> Any:
    if x.is_floating_point() and exponent in (0.5, -0.5):
        return x.sqrt() if exponent > 0 else x.rsqrt()
    if isinstance(exponent, int) and 1 < exponent < 64 and not x.is_floating_point():
        return math.prod([x] * (exponent - 1), start=x)
    return NotImplemented


@_rule(aten.fmod.Scalar)
def _fmod(x: Any, divisor: Any) -> Any:
    dtype = torch.result_type(x, divisor)
    return x.to(dtype).fmod(torch.full_like(x, divisor, dtype=dtype))


@_rule(aten.constant_pad_nd.default)
def _pad(x: Any, widths: list[Any], value: Any = 0) -> Any:
    """A negative width cuts."""
    cuts = [-width if isinstance(width, int) and width < 0 else 0 for width in widths]
    if not any(cuts):
        return NotImplemented
    for axis, (start, end) in enumerate(zip(cuts[::2], cuts[1::2], strict=True), 1):
        x = x.narrow(-axis, start, x.shape[-axis] - start - end)
    return aten.constant_pad_nd(x, [width + cut for width, cut in zip(widths, cuts, strict=True)], value)


@_rule(aten.div.Tensor_mode, aten.div.Scalar_mode)
def _floor_divide(x: Any, divisor: Any, *, rounding_mode: str | None) -> Any:
    """The quotient may round up to an integer, as that of 1 and 0.1 does."""
    if rounding_mode != "floor" or not torch.result_type(x, divisor).is_floating_point:
        return NotImplemented
    return torch.where(torch.zeros_like(x) == divisor, x / divisor, ((x - x % divisor) / divisor).round())
