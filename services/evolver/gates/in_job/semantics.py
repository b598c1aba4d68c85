"""Reports what is wrong with the imports and names of a change, given the paths that it touches."""

import importlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

from services.evolver.gates.in_job import watchdog
from services.evolver.gates.in_job.imports import Import, imports_of
from services.evolver.gates.in_job.static import problems_in
from services.evolver.gates.reports import PROBLEMS, Fault, Problem, write_report
from shared.shell import COGNITION, ROOT, TESTS
from shared.short_lived import seldom_collecting

_PACKAGE = "services.cognition"


def check(paths: list[str]) -> list[Problem]:
    written = [path for path in map(Path, paths) if path.suffix == ".py" and path.exists()]
    if problems := [problem for path in written for problem in problems_in(path)]:
        return problems
    # Listed in full before any changed code runs. A prompt counts, as it is read on import.
    wanted = list(_of_cognition()) if any(path.startswith(COGNITION) for path in paths) else []
    wanted += (each for path in written for each in imports_of(path))
    watchdog.watch(watchdog.IMPORT_SECONDS)
    return _unresolved(dict.fromkeys(wanted))


def _of_cognition() -> Iterator[Import]:
    """Its modules, and all that any file takes from them."""
    # First as a worker does, since a cycle of imports may break in one order only.
    yield Import(f"{COGNITION}service.py", f"{_PACKAGE}.service")
    for folder in (COGNITION, *TESTS):
        for path in sorted(Path(folder).rglob("*.py")):
            if folder == COGNITION and path.stem != "__main__":
                yield Import(
                    str(path), ".".join(path.with_suffix("").parts).removesuffix(".__init__")
                )
            yield from (each for each in imports_of(path) if each.is_within(_PACKAGE))


def _unresolved(imports: Iterable[Import]) -> list[Problem]:
    by_cause: dict[str, Problem] = {}  # one broken module fails all that import it
    for wanted in imports:
        try:
            _resolve(wanted)
        except BaseException as error:
            cause = _describe(error)
            fault = Fault.MEMORY if isinstance(error, MemoryError) else Fault.UNRESOLVED
            by_cause.setdefault(cause, Problem(fault, f"{wanted.place}: {wanted}:\n{cause}"))
    return list(by_cause.values())


def _resolve(wanted: Import) -> None:
    importlib.import_module(wanted.module)
    if wanted.name and not hasattr(__import__(wanted.module, fromlist=[wanted.name]), wanted.name):
        raise ImportError(f"{wanted.module} has no {wanted.name}")


def _describe(error: BaseException) -> str:
    """The error, and the last line of cognition that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(ROOT / COGNITION)]
    text = "".join([*traceback.format_list(ours[-1:]), *traceback.format_exception_only(error)])
    return text.replace(f"{ROOT}/", "")


if __name__ == "__main__":
    with seldom_collecting():
        write_report(PROBLEMS, check(sys.argv[1:]))
