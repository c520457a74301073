"""Lists what the Python package in the folder given exports, and the flags of `python -m heapwalk`."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path


def declarations(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef(name=name, returns=ast.expr() as result) if is_public(name):
            marks = "".join(f"@{ast.unparse(mark)} " for mark in statement.decorator_list)
            yield f"{marks}def {name}({ast.unparse(statement.args)}) -> {ast.unparse(result)}"
        case ast.AnnAssign(target=ast.Name(id=name)) if is_public(name):
            yield f"{name}: {ast.unparse(statement.annotation)}"
        case ast.ClassDef():
            yield f"class {statement.name}"
            yield from (f"    {line}" for member in statement.body for line in declarations(member))


def is_public(name: str) -> bool:
    """Objects come from the package's functions, so no constructor is."""
    return not name.startswith("_") or (name.endswith("__") and name != "__init__")


def module(name: str) -> ast.Module:
    return ast.parse(Path(sys.argv[1], f"{name}.py").read_text())


for imported in module("__init__").body:
    if isinstance(imported, ast.ImportFrom) and imported.module:
        exported = {alias.name for alias in imported.names}
        for found in module(imported.module).body:
            if getattr(found, "name", None) in exported:
                print(*declarations(found), sep="\n")

calls = (node for node in ast.walk(module("_runner")) if isinstance(node, ast.Call))
added = (ast.literal_eval(name) for call in calls if ast.unparse(call.func) == "add" for name in call.args)
print("python -m heapwalk", *sorted(name for name in added if name.startswith("-")))
