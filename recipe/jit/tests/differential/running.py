"""Compile and call graphs in a child process, compare the results, and cut a failure down."""

import ctypes
import functools
import multiprocessing
import platform
import resource
import signal
from dataclasses import dataclass
from random import Random

import numpy as np
from kit import DTYPES
from mlir import jit

from . import bounds
from .elements import FLOATS, example
from .generate import SPELLINGS, Function, spelled

BLOCK = 10
"""So many consecutive seeds share their settings, and are compiled as one module."""

_M_PERTURB = -6
_MOST_CPU_SECONDS, _MOST_SECONDS = 120, 1200


@dataclass(frozen=True)
class Settings:
    threads: int
    spelling: str

    @classmethod
    def of(cls, seed, spelling=None):
        block = seed // BLOCK
        return cls(1 + block % 2, spelling or list(SPELLINGS)[block % len(SPELLINGS)])


def inputs(function):
    """Some are views with odd strides, and some bool arrays have other bytes than 1 for true."""
    for value in function.arguments:
        random = Random(f"{function.name}{value}")
        array = value.data if value.element == "index" else example(value.data, value.element)
        if value.dynamic is None:
            yield array.item()
            continue
        array = np.array(array, order=random.choice("CCCCF"))
        if value.element == "i1" and random.random() < 0.5:
            array = np.asarray(array * np.uint8(random.choice([2, 255]))).view(bool)
        yield np.flip(np.flip(array).copy()) if array.ndim and random.random() < 0.1 else array


def difference(value, actual):
    """In words, or None if `actual` is right."""
    if (actual.dtype, actual.shape) != (np.dtype(DTYPES[value.element]), value.shape):
        return f"{value} is {actual.dtype}{list(actual.shape)}, not {value.element}{list(value.shape)}"
    if value.element in FLOATS:
        wrong = ~bounds.contains(value.data, actual)
    else:
        actual = actual.view(np.uint8) if value.element == "i1" else actual
        wrong = actual != value.data
    if not wrong.any():
        return None

    def describe(at):
        right = value.data[at].item()
        if value.element in FLOATS:
            low, high, nan = right
            right = low if bounds.is_exact(value.data[at]) else f"{low} to {high}{' or nan' * nan}"
        return f"\n  at {list(at)}: got {actual[at].item()}, expected {right}"

    places = [tuple(at) for at in np.argwhere(wrong)[:5].tolist()]
    return f"{value} is wrong in {wrong.sum()} of {wrong.size} elements{''.join(map(describe, places))}"


def _call(program, function):
    arguments = list(inputs(function))
    before = [np.asarray(argument).tobytes() for argument in arguments]
    # The second call must find the prepared constants unchanged.
    for call in ("first", "second"):
        results = program[function.name](*arguments)
        results = results if len(function.results) > 1 else [results]
        for value, actual in zip(function.results, results, strict=True):
            if found := difference(value, actual):
                return f"wrong value: in the {call} call, {found}"
        by_value = dict(zip(function.results, results, strict=True))
        for a, b in function.graph.twins:
            comparable = all(x in by_value for x in (a, b)) and not function.given
            if comparable and not bounds.contains(bounds.exactly(by_value[a]), by_value[b]).all():
                return f"constant differs from argument: {a} is {by_value[a].tolist()}, {b} is {by_value[b].tolist()}"
        if before != [np.asarray(argument).tobytes() for argument in arguments]:
            return "argument changed: the call wrote to a tensor"
    return None


def _work(functions, settings, pipe):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (_MOST_CPU_SECONDS, _MOST_CPU_SECONDS))
    signal.alarm(_MOST_SECONDS)
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_PERTURB, 165)
    try:
        program = jit.compile(spelled(functions, settings.spelling), threads=settings.threads)
    except Exception as error:
        allowed = isinstance(error, jit.CompileError) and all(function.refusable for function in functions)
        pipe.send([None if allowed else f"refusal: {type(error).__name__}: {error}"] * len(functions))
        return
    faults = []
    for function in functions:
        try:
            faults.append(_call(program, function))
        except Exception as error:
            faults.append(f"failed call: {type(error).__name__}: {error}")
    pipe.send(faults)


@functools.cache
def _warm_up():
    """A process's first compile loads much that every child would otherwise load again."""
    jit.compile("!t = tensor<2xf32>\nfunc.func @f(%x: !t) -> !t { %y = math.exp %x : !t\nreturn %y : !t }")


def attempt(functions, settings):
    """For each function its fault, or None. The caller must not have started threads, since it is forked."""
    _warm_up()
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(functions, settings, sender))
    child.start()
    sender.close()
    with receiver:
        try:
            faults = receiver.recv()
        except EOFError:
            faults = None
    child.join()
    if faults is None or child.exitcode:
        cause = signal.Signals(-child.exitcode).name if child.exitcode < 0 else f"exit status {child.exitcode}"
        return [f"crash: {cause}"] * len(functions)
    return faults


def failures(functions, settings):
    """Yields the functions of each module that fails, and the fault. That is one function, if it fails alone too."""
    together = [function for function in functions if not function.refusable]
    faults = attempt(together, settings) if len(together) > 1 else []
    passed = [function for function, fault in zip(together, faults, strict=False) if not fault]
    explained = False
    for function in functions:
        if function not in passed and (fault := attempt([function], settings)[0]):
            explained |= not function.refusable
            yield [function], fault
    if any(faults) and not explained:
        yield together, next(filter(None, faults))


def cut_down(function, fault, settings):
    """To the first op that goes wrong in the same way, with every operand that can be an argument made one."""
    graph, kind = function.graph, fault.partition(":")[0]

    def first_failing(candidates):
        for candidate in candidates:
            found = attempt([candidate], settings)[0]
            if found and found.startswith(kind):
                return candidate, found
        return function, fault

    ops = [[value] for value in function.computed if value in graph.pool or value in function.results]
    ops = [results for results in ops if any(results[0] in s.results and s.uses for s in function.statements)]
    function, fault = first_failing(Function(graph, results) for results in ops)
    for value in reversed(function.computed):
        if value in function.computed and value in graph.pool and value not in function.results:
            function, fault = first_failing([Function(graph, function.results, (*function.given, value))])
    return function, fault


def report(functions, fault, settings):
    seeds = " ".join(str(function.graph.number) for function in functions)
    lines = [f"FAILED seed {seeds}, threads={settings.threads}: {fault}", spelled(functions, settings.spelling)]
    with np.printoptions(threshold=200, linewidth=120, floatmode="unique"):
        for function in functions:
            lines += [f"{x} = {array!r}" for x, array in zip(function.arguments, inputs(function), strict=True)]
    return "\n".join(lines) + "\n"
