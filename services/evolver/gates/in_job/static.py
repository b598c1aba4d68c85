"""The semantic checks that run none of the code."""

import ast
from collections.abc import Iterator
from pathlib import Path

from pyflakes import messages
from pyflakes.checker import Checker

from services.evolver.gates.in_job.imports import Import, imports_of
from services.evolver.gates.in_job.libraries import is_dependency
from services.evolver.gates.reports import Fault, Problem
from shared.shell import COGNITION, PLUGINS

_PROJECT = ("", "metabot", "plugins", "services", "shared", "tests")
_MAY_IMPORT = {
    COGNITION: ("services.cognition", "shared"),
    PLUGINS: ("shared.plugin",),
    "tests/": ("plugins", "services", "shared", "tests"),
}
_OF_TESTS = ("pytest", "_pytest", "pytest_asyncio")
_UNDEFINED = (
    messages.UndefinedName,
    messages.UndefinedLocal,
    messages.UndefinedExport,
    messages.ImportStarUsed,  # it would hide the others
)


def problems_in(path: Path) -> Iterator[Problem]:
    for wanted in imports_of(path):
        if rule := _rule_against(wanted, path):
            yield Problem(Fault.FORBIDDEN, f"{wanted.place}: may not import {wanted}: {rule}")
        elif wanted.top not in _PROJECT and not is_dependency(wanted.top):
            text = f"{wanted.top} is neither in the standard library nor a dependency of the bot"
            yield Problem(Fault.NOT_INSTALLED, f"{wanted.place}: {text}, and none can be added")
    for message in Checker(ast.parse(path.read_bytes()), str(path)).messages:
        if isinstance(message, _UNDEFINED):
            yield Problem(Fault.UNDEFINED, str(message))


def _rule_against(wanted: Import, path: Path) -> str | None:
    allowed = next(names for folder, names in _MAY_IMPORT.items() if path.is_relative_to(folder))
    if wanted.top in _PROJECT and not wanted.is_within(*allowed):
        return f"of the project, this file may import only {', '.join(allowed)}"
    if wanted.top in _OF_TESTS and not path.is_relative_to("tests"):
        return "that is for tests"
    if "__main__" in str(wanted).split("."):
        return "that would start a program"
    return None
