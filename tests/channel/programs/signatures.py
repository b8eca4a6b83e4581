"""signatures.py MODULE...: print where a stub's parameters or bases differ from its extension module's.

stubtest cannot read the signature of a nanobind function. nanobind records it in `__nb_signature__`.
"""

import ast
import enum
import importlib
import inspect
import keyword
import re
import sys
from pathlib import Path

import mlir._mlir_libs

# Upstream's hand-written signature, from MLIR 22, leaves out the default. typed_uses.py relies on it.
MISREPORTED = {"callback, walk_order": "callback, walk_order=WalkOrder.POST_ORDER"}


def default(value):
    """An enum's member is named with its own class alone."""
    text = ast.unparse(value)
    return ".".join(text.split(".")[-2:]) if isinstance(value, ast.Attribute) else text


def parameters(function, bound):
    """The parameter list without types, and without the names that no caller can use."""
    arguments = function.args
    positional = [None] * len(arguments.posonlyargs) + [argument.arg for argument in arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    named = [argument.arg for argument in arguments.kwonlyargs]

    def spell(names, values):
        pairs = zip(names, values, strict=True)
        return [(name or "_") + (f"={default(value)}" if value else "") for name, value in pairs]

    star = ["*args"] if arguments.vararg else ["*"] if named else []
    return ", ".join(spell(positional, defaults)[bound:] + star + spell(named, arguments.kw_defaults))


def native_parameters(function, bound):
    for signature, _, defaults in function.__nb_signature__:
        text = signature[signature.index("(") :]
        for index, value in reversed(list(enumerate(defaults or ()))):
            literal = str(value) if isinstance(value, enum.Enum) else repr(value)
            text = text.replace(f"\\{index}", "..." if literal.startswith("<") else literal)
        # A parameter that is called `with` can be passed by position only.
        text = re.sub(rf"\b({'|'.join(keyword.kwlist)}): (\w+)", r"\1_: \2, /", text)
        found = parameters(ast.parse(f"def f{text}: ...").body[0], bound)
        yield MISREPORTED.get(found, found)


def compare(path, body, owner):
    functions = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            functions.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.ClassDef) and hasattr(owner, node.name):
            native = getattr(owner, node.name)
            declared = [ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in node.bases]
            # The package's Context derives from the native one, and the stub describes both as one.
            hidden = "object", "_BaseContext", node.name
            actual = [base.__name__ for base in native.__bases__ if base.__name__ not in hidden]
            if [base for base in declared if base not in ("Sequence", "Generic")] != actual:
                yield f"{path}.{node.name} derives from {actual}, but in the stub from {declared}"
            yield from compare(f"{path}.{node.name}", node.body, native)
    if (
        inspect.isclass(owner)
        and "__init__" not in functions
        and hasattr(vars(owner).get("__init__"), "__nb_signature__")
    ):
        yield f"{path}.__init__ is not in the stub"
    for name, overloads in functions.items():
        member = inspect.getattr_static(owner, name, None)
        function = member.__func__ if isinstance(member, classmethod) else member
        # Python calls operators by position, whatever their parameters' names.
        if not hasattr(function, "__nb_signature__") or (name.startswith("__") and name != "__init__"):
            continue
        kind = set()
        if isinstance(member, classmethod):
            kind = {"classmethod"}
        elif inspect.isclass(owner) and type(member).__name__ == "nb_func":
            kind = {"staticmethod"}
        if any({ast.unparse(d) for d in node.decorator_list} - {"overload"} != kind for node in overloads):
            yield f"{path}.{name} should have the decorators {sorted(kind)}"
        bound = inspect.isclass(owner) and kind != {"staticmethod"}
        actual = sorted(set(native_parameters(function, bound)))
        declared = sorted({parameters(node, bound) for node in overloads})
        # A stub may add an overload that requires an argument, to give the result a narrower type.
        names = [{re.sub(r"=[^,]*", "", text) for text in texts} for texts in (actual, declared)]
        if not set(actual) <= set(declared) or names[0] != names[1]:
            yield f"{path}.{name} takes {actual}, but in the stub {declared}"


def differences(name):
    module = importlib.import_module(name)
    stem = Path(mlir._mlir_libs.__file__).parent.joinpath(*name.split(".")[2:])
    body = ast.parse((stem / "__init__.pyi" if stem.is_dir() else stem.with_suffix(".pyi")).read_text()).body
    yield from compare(name, body, module)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        for difference in differences(argument):
            print(difference)
