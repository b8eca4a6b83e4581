"""Write a program as an object file and a C header."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path

from .. import aot
from ..aot import bitcode, child, guard, processors
from ..aot.features import X86
from ..aot.processors import Processor
from ..backend import entries, runtime, temporaries
from ..core.editing import identifier, link
from ..core.signature import Signature
from ..errors import CompileError
from ..plan import Plan
from . import header
from .store import Store


def export(plan: Plan, signatures: list[Signature], store: Store, path: Path, cpu: str | None) -> tuple[Path, Path]:
    stem = path.name.removesuffix(".o").removesuffix(".h")
    if not stem:
        raise ValueError(f"the path {str(path)!r} names no file")
    object_file, header_file = path.with_name(f"{stem}.o"), path.with_name(f"{stem}.h")
    prefix = identifier(stem if stem[:1].isalpha() and stem.isascii() else f"mlir_{stem}")
    declarations, processor = header.declarations(prefix, signatures), processors.find(cpu)
    public = {entries.entry(number): header.entry(prefix, number) for number in range(len(signatures))}
    public[temporaries.TRIM] = header.entry(prefix, "trim")
    # Beside the result, so that a bad path fails at once, and a failure leaves an earlier export as it was.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        scratch = Path(folder, "program").absolute()
        # The source may name instructions of the processor's rarer features.
        for features in dict.fromkeys((processor.usual, processor.features)):
            try:
                _compile(plan, store, processor, features, public, scratch)
                break
            except child.Refusal as refusal:
                if features == processor.features:
                    raise CompileError(f"{plan.origin}: cannot be compiled for {processor.name}: {refusal}") from None
        scratch.with_suffix(".o").replace(object_file)
    header_file.write_text(header.write(processor, features, declarations), encoding="utf-8")
    return object_file, header_file


def _compile(
    plan: Plan, store: Store, processor: Processor, features: Sequence[str], public: Mapping[str, str], scratch: Path
) -> None:
    """Makes `scratch`.o. The weights go round the bitcode, which would take many times their size to write."""
    architecture = processor.architecture
    with plan.lowered(prepared=True, family=processor.family) as (lowering, _, data):
        runtime.link(lowering.module, "", {temporaries.TRIM})
        guard.add(lowering.module, architecture, features, public)
        if architecture is X86 and sys.platform != "darwin":
            link(lowering.module, resources.files(aot).joinpath("halves.mlir").read_text(encoding="utf-8"))
        scratch.with_suffix(".bc").write_bytes(bitcode.of(lowering.module, plan.origin))
        sizes = {datum.symbol: datum.size for datum in data}
        if any(name not in store.arrays or store.arrays[name].size != size for name, size in sizes.items()):
            raise CompileError(f"{plan.origin}: its weights are packed in a way that {processor.name} cannot read")
    with scratch.with_suffix(".data").open("wb") as stream:
        stream.writelines(store.arrays[name].data for name in sizes)
    # Naming the processor as the target would allow features that the guard does not know.
    attributes = {"target-features": ",".join(f"+{name}" for name in features), "tune-cpu": processor.name}
    child.ask(architecture, architecture.baseline, "emit", str(scratch), sizes, attributes, list(public.values()))
