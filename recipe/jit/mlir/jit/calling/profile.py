"""Where a call's time goes. The program itself has no timers: a copy gets them, and shares its weights."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import layers
from ..core.signature import Signature
from ..plan import Plan
from . import code
from .function import Function
from .store import Store

_SECONDS = 1
_MOST_CALLS = 1000
_ROWS = 20


@dataclass(frozen=True)
class Layer:
    name: str
    seconds: float
    """In one call."""
    share: float
    """Of all layers' time, from 0 to 1."""


@dataclass(frozen=True)
class Profile:
    layers: tuple[Layer, ...]
    """The slowest first."""
    calls: int

    @property
    def seconds(self) -> float:
        """Of one call, without the checks and conversions in Python."""
        return sum(layer.seconds for layer in self.layers)

    def table(self, rows: int | None = None) -> str:
        """With `rows`, the layers after so many are added up."""
        shown, rest = list(self.layers[:rows]), self.layers[rows:] if rows is not None else ()
        if rest:
            shown.append(Layer(f"({len(rest)} more)", sum(x.seconds for x in rest), sum(x.share for x in rest)))
        shown.append(Layer(f"in all, as the mean of {self.calls} call{'s' * (self.calls != 1)}", self.seconds, 1))
        lines = (f"{layer.seconds * 1e3:10.3f} {layer.share:6.1%}  {layer.name}" for layer in shown)
        return "\n".join([f"{'ms':>10} {'share':>6}  layer", *lines])

    def __str__(self) -> str:
        return self.table(_ROWS)


class _Timed:
    def __init__(self, plan: Plan, store: Store) -> None:
        with plan.lowered(prepared=True, timed=True) as (lowering, self.signatures, _):
            self.names = lowering.layers or []
            self.times = np.zeros(3 + len(self.names), np.int64)
            addresses = store.addresses() | {layers.TIMES: self.times.ctypes.data}
            self.code = code.from_module(lowering, addresses, store, self.times)
            self.entries = [0 if s.unsupported else self.code.entry(n) for n, s in enumerate(self.signatures)]


class Profiler:
    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self._idle: list[_Timed] = []
        """A copy times one call at once, so a second thread that profiles meanwhile compiles its own."""

    def run(self, signature: Signature, values: Sequence[Any], repeat: int | None) -> Profile:
        if repeat is not None and (isinstance(repeat, bool) or not isinstance(repeat, int) or repeat < 1):
            raise ValueError(f"repeat must be a positive integer, not {repeat!r}")
        if self._plan.pipeline is not None:
            raise ValueError("the built-in lowering adds a profile's timers, so a program with a pipeline has none")
        try:
            timed = self._idle.pop()
        except IndexError:
            timed = _Timed(self._plan, self._store)
        try:
            return _measure(timed, signature, values, repeat)
        finally:
            self._idle.append(timed)


def _measure(timed: _Timed, signature: Signature, values: Sequence[Any], repeat: int | None) -> Profile:
    function = Function(signature, timed.entries[timed.signatures.index(signature)], timed.code)
    if repeat is None:
        function(*values)  # the first call starts the threads, and fills the caches
    timed.times[:], calls, deadline = 0, 0, time.monotonic() + _SECONDS
    while calls < (repeat or _MOST_CALLS) and (repeat or not calls or time.monotonic() < deadline):
        function(*values)
        calls += 1
    totals = [max(0, total) for total in timed.times[3:].tolist()]
    found = [(total, name) for total, name in zip(totals, timed.names, strict=True) if total]
    whole = sum(totals)
    return Profile(tuple(Layer(name, t / calls / 1e9, t / whole) for t, name in sorted(found, reverse=True)), calls)
