"""Values, statements, and their text."""

import re
from dataclasses import dataclass, field

import numpy as np


def tensor_type(element, shape, dynamic=None):
    sizes = ("?" if dynamic and dynamic[axis] else str(size) for axis, size in enumerate(shape))
    return f"tensor<{'x'.join([*sizes, element])}>"


def listed(items):
    return ", ".join(map(str, items))


def typed(values):
    return f"{listed(values)} : {listed(value.type for value in values)}"


@dataclass(eq=False)
class Value:
    name: str
    element: str
    data: np.ndarray
    """Bounds for floats, and the very numbers for integers."""
    dynamic: tuple[bool, ...] | None
    """For each axis, whether the type hides its size. None for a scalar."""

    def __str__(self):
        return self.name

    @property
    def shape(self):
        return self.data.shape

    @property
    def rank(self):
        return self.data.ndim

    @property
    def type(self):
        return self.element if self.dynamic is None else tensor_type(self.element, self.shape, self.dynamic)


@dataclass
class Statement:
    results: list[Value]
    text: str
    resource: str | None = None
    uses: set[str] = field(init=False)

    def __post_init__(self):
        self.uses = set(re.findall(r"%v\d+", self.text))
