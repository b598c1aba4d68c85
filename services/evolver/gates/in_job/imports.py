"""Finds what a file imports, without running it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path


@dataclass(frozen=True)
class Import:
    place: str
    module: str
    name: str = ""  # in `from module import name`

    def __str__(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]

    def is_within(self, *packages: str) -> bool:
        return any(f"{self}.".startswith(f"{package}.") for package in packages)


def imports_of(path: Path) -> Iterator[Import]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import():
                yield from (Import(f"{path}:{node.lineno}", each.name) for each in node.names)
            case ast.ImportFrom():
                module = _absolute("." * node.level + (node.module or ""), path)
                yield from (Import(f"{path}:{node.lineno}", module, n.name) for n in node.names)
            case ast.Call(
                func=ast.Name(id="__import__" | "import_module")
                | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(module))],
            ):
                yield Import(f"{path}:{node.lineno}", module)


def _absolute(module: str, path: Path) -> str:
    try:
        return resolve_name(module, ".".join(path.parent.parts))
    except ImportError:
        return module  # it leads out of the tree, and no rule allows a name that starts with a dot
