"""dialect_stubs.py SITE_PACKAGES: write a stub for each dialect module that redefines a name it imported.

`arith` takes `ConstantOp` and `constant` from a generated module with `import *`, then defines its own.
Python keeps the last definition and mypy the first, so mypy checks calls against the wrong signature.
The stub is the module without its function bodies, and with each name bound once.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

# Upstream's builders are annotated with the first of each pair, and convert the second to it.
ALSO_ACCEPTED = {"Operation": "OpView", "AffineMapAttr": "AffineMap"}


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Upstream wraps its imports in `try`."""
    for node in body:
        yield from statements(node.body) if isinstance(node, ast.Try) else [node]


def is_star(node: ast.ImportFrom) -> bool:
    return node.names[0].name == "*"


def bound(node: ast.stmt, module: Path, importers: tuple[Path, ...] = ()) -> list[str]:
    """The names that a statement of the module binds."""
    match node:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign():
            return [target.id for target in node.targets if isinstance(target, ast.Name)]
        case ast.ImportFrom(module=str(source), level=level) if level and is_star(node):
            return exported(module.parents[level - 1].joinpath(*source.split(".")), (*importers, module))
        case ast.Import() | ast.ImportFrom():
            return [alias.asname or alias.name for alias in node.names]
    return []


def exported(stem: Path, importers: tuple[Path, ...]) -> list[str]:
    """The names that `import *` takes from a module. An extension module's come from its stub."""
    candidates = stem.with_suffix(".py"), stem / "__init__.py", stem.with_suffix(".pyi")
    module = next((path for path in candidates if path.exists()), None)
    # Upstream's test dialect is never built.
    if module is None or module in importers:
        return []
    names = []
    for node in statements(ast.parse(module.read_text()).body):
        if isinstance(node, ast.Assign) and bound(node, module) == ["__all__"]:
            return list(ast.literal_eval(node.value))
        if module.suffix == ".py" or not isinstance(node, ast.Import | ast.ImportFrom):
            names += bound(node, module, importers)
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def is_overload(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and any(ast.unparse(d) == "overload" for d in node.decorator_list)


def widen(annotation: ast.expr) -> None:
    for node in ast.walk(annotation):
        if isinstance(node, ast.Name) and node.id in ALSO_ACCEPTED:
            node.id += f" | _ir.{ALSO_ACCEPTED[node.id]}"


def without_bodies(body: list[ast.stmt]) -> list[ast.stmt]:
    overloaded = {node.name for node in body if isinstance(node, ast.FunctionDef) and is_overload(node)}
    kept = []
    for node in body:
        if isinstance(node, ast.ClassDef):
            node.body = without_bodies(node.body)
        elif isinstance(node, ast.FunctionDef):
            if node.name in overloaded and not is_overload(node):
                continue
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg) and argument.annotation:
                    widen(argument.annotation)
            node.body = node.body[:1] if ast.get_docstring(node) else [ast.Expr(ast.Constant(...))]
        kept.append(node)
    return kept


def stub(module: Path) -> str | None:
    """The module's stub, if it needs one."""
    body = list(statements(ast.parse(module.read_text()).body))
    names = {node: bound(node, module) for node in body}
    last = {name: node for node in body for name in names[node]}
    imports = [node for node in body if isinstance(node, ast.ImportFrom)]
    origin = {name: node for node in imports for name in names[node]}
    replaced = [name for name in origin if last[name] is not origin[name]]
    if not replaced:
        return None
    for node in imports:
        if is_star(node) and any(last[name] is not node for name in names[node]):
            node.names = [ast.alias(name) for name in names[node]]
        if not is_star(node):
            # A stub passes a name on only if it is imported `as` itself.
            aliases = (ast.alias(alias.name, alias.asname or alias.name) for alias in node.names)
            node.names = [alias for alias in aliases if last[alias.asname or alias.name] is node]
    for name in replaced:
        # What replaces a generated class derives from it, or wraps it.
        definition = last[name]
        bases = definition.bases if isinstance(definition, ast.ClassDef) else []
        for part in [*bases, *([definition.value] if isinstance(definition, ast.Assign) else [])]:
            for use in ast.walk(part):
                if isinstance(use, ast.Name) and use.id == name:
                    use.id = f"_generated_{name}"
                    origin[name].names.append(ast.alias(name, use.id))
    body = [node for node in body if not isinstance(node, ast.ImportFrom) or node.names]
    text = ast.unparse(ast.Module(without_bodies(body), []))
    return f"# Generated from {module.name}, which has the licence.\nfrom mlir import ir as _ir\n{text}\n"


def main(site: Path) -> None:
    for module in sorted((site / "mlir/dialects").rglob("*.py")):
        if not module.name.endswith("_gen.py") and (text := stub(module)):
            module.with_suffix(".pyi").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
