"""The type stubs describe the extension modules, and mypy accepts what works."""

import ast
import re

import pytest

from support import MAJOR, PROGRAMS

LISTS = (
    "AffineExprList|BlockArgumentList|BlockPredecessors|BlockSuccessors|IntegerSetConstraintList"
    "|OpOperandList|OpResultList|OpSuccessors|RegionSequence"
)
# stubtest's own allowlist matches names alone, and so would also hide that a name is missing.
ALLOWED = {
    r"\S+ is inconsistent, metaclass differs": "nanobind's metaclass cannot be imported",
    r"\S+ (is not a function|is inconsistent, stub is a staticmethod but runtime is not)": (
        "stubtest does not know nanobind's functions; signatures.py checks their kind"
    ),
    r'\S+ is inconsistent, stub does not have \*args parameter "args"': (
        "to `inspect`, a nanobind function or a missing constructor takes *args; signatures.py checks the parameters"
    ),
    r"\S+\.__nb_enum__ is not present in stub": "private to nanobind, and in a stub it would read as API",
    rf"\S+\.({LISTS})\.(__getitem__|__len__) is not present at runtime": "C slots that have no attribute",
    r"\S+\.(DenseFPElementsAttr|DenseIntElementsAttr|DictAttr|OpAttributeMap)\.__iter__ is not present at runtime": (
        "Python iterates with __getitem__, and mypy does not"
    ),
}
if MAJOR != "21":
    ALLOWED |= {
        r"\S+\.__nb_signature__ is not present in stub": "private to nanobind",
        r"\S+\.(Value|BlockArgument|OpResult)\.__class_getitem__ is not present in stub": "the stub says Generic",
    }


@pytest.fixture(scope="module")
def modules(user):
    """Every extension module and its submodules."""
    program = """
import importlib, inspect, pathlib, mlir._mlir_libs as package
for path in sorted(pathlib.Path(package.__file__).parent.glob("_*.so")):
    module = importlib.import_module(f"{package.__name__}.{path.name.partition('.')[0]}")
    print(module.__name__, *(child.__name__ for child in vars(module).values() if inspect.ismodule(child)))
"""
    names = user.python("-c", program).stdout.split()
    assert "mlir._mlir_libs._mlir.ir" in names
    return names


def test_stubtest_finds_only_what_no_stub_can_express(user, modules, tmp_path):
    # stubtest goes into submodules by itself. It would have every nanobind class marked as a disjoint base.
    tops = [name for name in modules if name.rpartition(".")[0] not in modules]
    options = "--concise", "--ignore-disjoint-bases", "--mypy-config-file=mypy.ini"
    # Overloads that differ in C++ can be alike in Python.
    (tmp_path / "mypy.ini").write_text("[mypy]\ndisable_error_code = overload-cannot-match\n")
    done = user.python("-m", "mypy.stubtest", *options, *tops, cwd=tmp_path, check=False)
    findings = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (bool(findings), "")
    assert [line for line in findings if not any(re.fullmatch(pattern, line) for pattern in ALLOWED)] == []


def test_parameters_and_defaults_are_nanobinds(user, modules):
    assert user.python(PROGRAMS / "signatures.py", *modules).stdout == ""


@pytest.mark.skipif(MAJOR != "21", reason="later versions declare their own types")
def test_a_result_has_a_type_wherever_it_has_only_one(user):
    stubs = list(user.prefix.glob("lib/python3*/site-packages/mlir/_mlir_libs/**/*.pyi"))
    nodes = (node for stub in stubs for node in ast.walk(ast.parse(stub.read_text())))
    results = {(node.name, ast.unparse(node.returns)) for node in nodes if getattr(node, "returns", None)}
    untyped = {name for name, result in results if result == "Any" and not re.match("_[A-Za-z]", name)}
    assert untyped == {"__array_interface__", "__getattr__", "__getitem__", "get_asm", "maybe_downcast", "owner"}


def test_working_uses_run(user, tmp_path):
    user.python(PROGRAMS / "typed_uses.py", cwd=tmp_path)


def test_mypy_accepts_working_uses_and_rejects_wrong_ones(user, tmp_path):
    user.python("-m", "mypy", "--warn-unused-ignores", PROGRAMS / "typed_uses.py", cwd=tmp_path)
