"""Time each model in mlir.jit and in its peers, in turn."""

import statistics
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import contenders, iree, models, ratios
from benchmarks.measure import Series
from benchmarks.models import Model
from benchmarks.peers import RUNTIMES, Peers, version
from benchmarks.tables import table
from feedstock.errors import Failure

ROUNDS = 7
ATTEMPTS = 3
"""Rounds that were too noisy are thrown away and run again."""
PEERS = {
    "onnx": ("ONNX Runtime", "onnxruntime"),
    "litert": ("LiteRT", "ai-edge-litert"),
    "iree": ("IREE", "iree-base-compiler"),
}


@dataclass
class Result:
    """Of one model on one number of threads, by runner."""

    model: Model
    times: dict[str, Series] = field(default_factory=dict)
    faults: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The words for the table, and the reason."""
    load: tuple[float, float] | None = None

    @property
    def pair(self) -> tuple[Series, Series] | None:
        """Our times and the fastest peer's. IREE may be missing, but the model's own runtime may not."""
        if self.faults.keys() - {"iree"}:
            return None
        others = (series for runner, series in self.times.items() if runner != "jit")
        return self.times["jit"], min(others, key=lambda series: series.median)

    def cell(self, runner: str) -> str:
        return ratios.time(self.times[runner]) if runner in self.times else self.faults.get(runner, [""])[0]


def _race(result: Result, running: dict[str, contenders.Contender], threads: int) -> None:
    def drop(runner: str, error: Failure) -> None:
        result.faults[runner] = "fails", str(error)
        result.times.pop(runner, None)
        del running[runner]

    for runner, contender in list(running.items()):
        try:
            if runner == "jit":
                result.load = contender.load(threads, result.model.tolerance)
            else:
                contender.load(threads, result.model.peer_tolerance)
        except Failure as error:
            drop(runner, error)
    for _ in range(ATTEMPTS):
        result.times = {runner: Series() for runner in running}
        for runner in list(running) * ROUNDS:
            try:
                if runner in running:
                    result.times[runner].seconds.append(running[runner].time())
            except Failure as error:
                drop(runner, error)
        if not (result.pair and ratios.noisy(*result.pair)):
            return


def _measure(python: Path, peers: Peers, model: Model, counts: Sequence[int], from_onnx: bool) -> list[Result]:
    folder, theirs = models.exported(peers, model.name), peers.python(RUNTIMES)
    file = folder / model.file
    sources, faults = {"litert" if model.source == "TFLite" else "onnx": file}, {}
    try:
        sources["iree"] = iree.compiled(theirs, model, folder)
    except iree.CannotCompile as error:
        faults["iree"] = "cannot compile", str(error)
    results = [Result(model, faults=dict(faults)) for _ in counts]
    source = model.name if model.source == "PyTorch" and not from_onnx else file
    # Ours is loaded last, so that its load is timed when nothing else runs.
    entries = {**{runner: (theirs, path) for runner, path in sources.items()}, "jit": (python, source)}
    with ExitStack() as stack:
        # All start at once, because PyTorch takes seconds to import.
        fields = [
            {
                runner: stack.enter_context(contenders.start(interpreter, runner, path, folder))
                for runner, (interpreter, path) in entries.items()
            }
            for _ in counts
        ]
        for running in fields:
            for contender in running.values():
                contender.wait()
        for threads, result, running in zip(counts, results, fields, strict=True):
            _race(result, running, threads)
            cells = ", ".join(f"{runner} {result.cell(runner)}" for runner in entries)
            print(f"[{model.name}, threads={threads}: {cells}]", file=sys.stderr, flush=True)
    return results


def _summary(results: Sequence[Result], kind: str) -> list[list[str]]:
    """A mean that left out a failed model would flatter us."""
    found = {result.model.name: ratios.printed(*result.pair) for result in results if result.pair}
    if not results or len(found) < len(results):
        return []
    worst = max(found, key=found.__getitem__)
    return [
        [f"**{kind}: geometric mean of {len(found)}**", f"**{statistics.geometric_mean(found.values()):.2f}**"],
        [f"**{kind}: worst** ({models.MODELS[worst].title})", f"**{found[worst]:.2f}**"],
    ]


def show(results: Sequence[Result], threads: int, names: Mapping[str, str]) -> None:
    """`names` has the title of each runner's column."""
    rows = [
        [result.model.title, *map(result.cell, names), ratios.cell(*result.pair) if result.pair else ""]
        for result in results
    ]
    for kind, quantized in ("f32", False), ("int8", True):
        alike = [result for result in results if result.model.quantized == quantized]
        rows += [[title, *[""] * len(names), figure] for title, figure in _summary(alike, kind)]
    notes = [
        f"{result.model.title}: {names[runner]} {words}: {reason}"
        for result in results
        for runner, (words, reason) in result.faults.items()
    ]
    notes += ratios.warning([result.pair for result in results if result.pair])
    table([f"{threads} thread{'s' * (threads > 1)}", *names.values(), "Ours over the fastest"], rows, notes)


def report(python: Path, peers: Peers, chosen: Sequence[Model], counts: Sequence[int], from_onnx: bool) -> bool:
    """Prints the tables, and tells whether every model has its ratios."""
    theirs = peers.python(RUNTIMES)
    names = {"jit": "mlir.jit"} | {key: f"{name} {version(theirs, project)}" for key, (name, project) in PEERS.items()}
    measured = [_measure(python, peers, model, counts, from_onnx) for model in chosen]
    for position, threads in enumerate(counts):
        show([results[position] for results in measured], threads, names)
    rows = [
        [
            first.model.title,
            "ONNX" if from_onnx and first.model.source == "PyTorch" else first.model.source,
            "seeded random" if first.model.random else "pretrained",
            *([f"{seconds:.1f} s" for seconds in first.load] if first.load else ["fails", ""]),
        ]
        for first, *_ in measured
    ]
    table(["Model", "Loaded from", "Weights", f"Cold `jit.load`, `threads={counts[0]}`", "CPU time"], rows)
    return all(result.pair for results in measured for result in results)
