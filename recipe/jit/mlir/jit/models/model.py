"""A compiled model, which takes its inputs by position or by name."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..calling.profile import Profile
from ..calling.program import Program
from ..errors import ExecutionError


class Model:
    """What `load` gives. Call it as the model itself is called."""

    def __init__(self, name: str, program: Program, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self.name = name
        self.program = program
        self.inputs = tuple(inputs)
        """Their names, in the order of a call by position."""
        self.outputs = tuple(outputs)
        self._function = program[next(iter(program))]
        self._labels: Sequence[str] = self.inputs
        """A name for each argument of the function."""

    def __repr__(self) -> str:
        signature = self._function.signature
        inputs, outputs = (
            ", ".join(f"{name}: {type.text}" for name, type in zip(*pair, strict=False))
            for pair in ((self._labels, signature.arguments), (self.outputs, signature.results))
        )
        return f"<mlir.jit.Model {self.name}({inputs}) -> ({outputs})>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        arguments = self._arguments(args, kwargs)
        results = self._run(self._function, arguments)
        return self._answer(arguments, results if isinstance(results, tuple) else (results,))

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Times each layer on these inputs, for about a second. Nothing is written to the inputs or to buffers."""
        profile: Profile = self._run(self._function.profile, self._arguments(args, kwargs))
        return profile

    def _run(self, call: Callable[..., Any], arguments: list[Any]) -> Any:
        try:
            return call(*arguments)
        except (ExecutionError, TypeError, ValueError) as error:
            message = re.sub(r"\bargument (\d+)\b", lambda found: f"input {self._labels[int(found[1])]!r}", str(error))
            error.args = (self.name + message.removeprefix(self._function.signature.name),)
            raise

    def _bind(self, args: Sequence[Any], kwargs: Mapping[str, Any], optional: Mapping[str, Any]) -> dict[str, Any]:
        named = dict(zip(self.inputs, args, strict=False))
        faults = [f"got {len(args)} inputs"] * (len(args) > len(self.inputs))
        faults += [f"has no input {name!r}" for name in kwargs if name not in self.inputs]
        faults += [f"got {name!r} twice" for name in kwargs if name in named]
        named = {**optional, **named, **kwargs}
        faults += [f"lacks the input {name!r}" for name in self.inputs if name not in named]
        if faults:
            raise TypeError(f"{self.name} {faults[0]}; it takes ({', '.join(self.inputs)})")
        return named

    def _arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """Those of the function."""
        raise NotImplementedError

    def _answer(self, arguments: list[Any], results: tuple[Any, ...]) -> Any:
        raise NotImplementedError
