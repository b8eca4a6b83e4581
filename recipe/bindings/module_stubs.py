"""module_stubs.py SITE_PACKAGES MAJOR: generate each extension module's stub, as nanobind does, with corrections."""

import ast
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from nanobind import stubgen

CORRECTIONS = Path(__file__).with_name("stubs")
IR = "mlir._mlir_libs._mlir.ir"

# As much of a class as comes before one of its members.
BODY = r"(?:\n(?: .*)?)*?\n    "
ITERATE = r"""\g<0>
    def __iter__(self) -> Iterator[NamedAttribute]: ..."""
LIST = r"""class \1(Sequence[\3]):\2
    @overload
    def __getitem__(self, index: int, /) -> \3: ...
    @overload
    def __getitem__(self, index: slice, /) -> \1: ...
    def __len__(self) -> int: ..."""
GET_ASM = r"""    @overload
    def get_asm(self, binary: Literal[True]\1) -> bytes: ...
    @overload
    def get_asm(self, binary: Literal[False] = False\1) -> str: ...
    @overload
\g<0>"""
# The faults that recur, or lie inside a signature that differs between versions. Each is replaced in this order.
FIXES = {
    # A list is a class that adds up to a `list`. It has these methods as C slots, where nanobind does not see them.
    rf"^class (\w+).*:({BODY}def __add__\(self, arg: \1, /\) -> list\[(\w+)\]: \.\.\.)": LIST,
    # Python iterates with __getitem__, and mypy does not.
    rf"^class (DictAttr|OpAttributeMap)\b.*:(?!{BODY}def __iter__)": ITERATE,
    # Class methods were unwrapped. Those that return an object or a handle make an instance.
    r"@staticmethod(\n +def \w+\(cls): \w+(.*) -> (object|MlirType|MlirAttribute):": r"@classmethod\1\2 -> Self:",
    r"@staticmethod(\n +def \w+\(cls): \w+": r"@classmethod\1",
    # A value in a class is the class's, and not each instance's.
    r"^(    \w+): (?!ClassVar)([\w.]+) = ": r"\1: ClassVar[\2] = ",
    # Upstream writes some signatures by hand, with names that no stub can import.
    r"(?<![\w.])_?mlir\.ir\b|(?<=import )_mlir\b": IR,
    # Some have the C API's handles, which are converted from and to the classes of the same names.
    r"(?<=: )MlirOperation\b": f"{IR}._OperationBase",
    r"\bMlirStringRef\b": "str",
    r"\bMlir(?=FrozenRewritePatternSet)": "",
    r"\bMlir(?=[A-Z])": f"{IR}.",
    # To nanobind `object` means any type, but to mypy a type with no members.
    r"-> object:": "-> Any:",
    # A parameter that is named after a keyword can be passed by position only.
    r"\(self, with: ([\w.]+)": r"(self, with_: \1, /",
    # The result is text or bytes, as asked.
    r"^    def get_asm\(self, binary: bool = False(.*)\) -> Any:": GET_ASM,
}


def functions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from functions(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node


def annotate(stub: str, table: Path) -> str:
    """Gives results and parameters the types in the table, whose first lines describe its format."""
    rows = [line.split(maxsplit=1) for line in table.read_text().splitlines() if line and not line.startswith("#")]

    def find(name: str) -> ast.expr | None:
        text = next((text for pattern, text in rows if re.fullmatch(pattern, name)), None)
        return ast.parse(re.sub(r"\bir\.", f"{IR}.", text), mode="eval").body if text else None

    tree = ast.parse(stub)
    for name, function in functions(tree.body):
        function.returns = find(name) or function.returns
        for parameter in ast.walk(function.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = find(f"{name}:{parameter.arg}") or parameter.annotation
    return ast.unparse(tree) + "\n"


def unwrap_class_methods(module: ModuleType) -> None:
    """stubgen cannot read the signature of a nanobind function inside a `classmethod`."""
    for _, owner in inspect.getmembers(module, inspect.isclass):
        for name, member in list(vars(owner).items()):
            if isinstance(member, classmethod) and hasattr(member.__func__, "__nb_signature__"):
                setattr(owner, name, member.__func__)


def uncover_context(ir: ModuleType) -> None:
    """Importing hides the native Context behind a subclass, which stubgen would take for another module's."""
    native = ir.Context.__base__
    native.__name__ = native.__qualname__ = "Context"
    vars(ir)["Context"] = native


def missing_typeids(module: ModuleType) -> dict[str, str]:
    """The fix for classes that stand for several kinds of type or attribute, whose `static_typeid` only raises."""
    classes = inspect.getmembers(module, inspect.isclass)
    names = "|".join(name for name, owner in classes if not hasattr(owner, "static_typeid"))
    replacement = r"\1@property\n    def static_typeid(self) -> TypeID: ..."
    return {rf"^(class (?:{names})\b.*:{BODY})static_typeid: .*": replacement}


def main(site: Path, major: str) -> None:
    folder, table = site / "mlir/_mlir_libs", CORRECTIONS / f"types-{major}.txt"
    modules = [f"mlir._mlir_libs.{path.name.partition('.')[0]}" for path in sorted(folder.glob("_*.so"))]
    # Upstream's hand-written stubs include some for modules that do not exist.
    for file in list(folder.rglob("*.pyi")):
        file.unlink()
    uncover_context(importlib.import_module(IR))
    for name in modules:
        unwrap_class_methods(importlib.import_module(name))
    options = "--recursive", "--include-private", "--quiet", f"--pattern-file={CORRECTIONS / 'patterns.txt'}"
    stubgen.main([*options, f"--output-dir={folder}", *(f"--module={name}" for name in modules)])

    for file in folder.rglob("*.pyi"):
        stub = file.read_text()
        name = ".".join(file.relative_to(site).with_suffix("").parts).removesuffix(".__init__")
        for pattern, replacement in (FIXES | missing_typeids(sys.modules[name])).items():
            stub = re.sub(pattern, replacement, stub, flags=re.MULTILINE)
        if table.exists():
            stub = annotate(stub, table)
        file.write_text(stub.replace(f"{IR}.", "") if name == IR else stub)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
