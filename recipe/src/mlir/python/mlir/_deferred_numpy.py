"""The `np` of `ir`, and of the dialects that import * from it, without NumPy's import until someone asks for it."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def array(values: Any, dtype: str) -> Any:
    return import_module("numpy").array(values, dtype=dtype)


def _loading_dialect() -> ModuleType | None:
    """The dialect whose import is under way: Python binds a module in its package only once it has run."""
    prefix = f"{__package__}.dialects."
    for name, module in reversed(sys.modules.copy().items()):
        if name.startswith(prefix):
            package, _, child = name.rpartition(".")
            if package in sys.modules and child not in vars(sys.modules[package]):
                return module
    return None


def defer(namespace: dict[str, Any]) -> None:
    """Give a module an `np` that is imported on demand. A program's `import *` demands it, and a dialect's does not."""

    def load() -> None:
        if "np" not in namespace and (sys.modules.get("numpy") or find_spec("numpy")):
            namespace["np"] = import_module("numpy")

    def lookup(name: str) -> Any:
        if name == "__all__" and (dialect := _loading_dialect()):
            defer(vars(dialect))
        elif name in ("__all__", "np"):
            load()
        if name not in namespace:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return namespace[name]

    def names() -> list[str]:
        load()
        return list(namespace)

    namespace.setdefault("__getattr__", lookup)
    namespace.setdefault("__dir__", names)
