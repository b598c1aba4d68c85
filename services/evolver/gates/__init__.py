"""Syntax validation, semantic validation and tests.

Each is a sandbox job on a clean copy. Only the scripts in `in_job` read or run changed code.
"""

from collections.abc import Sequence
from pathlib import Path

from services.evolver.gates.baselines import Baselines
from services.evolver.gates.finding import Finding, counted, failed, unfinished
from services.evolver.gates.reports import PROBLEMS, read_report
from services.evolver.gates.suite import TEST_COMMAND, Suite
from services.evolver.jobs import Run, run_watched
from shared.shell import PLUGINS, Tree

__all__ = ["TEST_COMMAND", "Finding", "Gates"]

_SECONDS = 120  # for the checks that take less than one
_SYNTAX = ("python", "-I", "services/evolver/gates/in_job/syntax.py")  # imports none of the tree
_SEMANTICS = ("python", "-m", "services.evolver.gates.in_job.semantics")
_CHECK_PLUGINS = ("python", "-m", "services.sandbox.plugins.check")


class Gates:
    """Every method raises `NoSandbox` for what is no fault of the change."""

    def __init__(self, run: Run, cache: Path) -> None:
        self._run, self._suite = run, Suite(run, Baselines(cache))

    async def prepare(self, before: Tree) -> None:
        """Learn which tests pass before the change, so that `tests` need not wait for that."""
        await self._suite.baseline(before)

    async def syntax(self, before: Tree, after: Tree) -> Finding:
        paths = [path for path in _changed(before, after) if path in after]
        refusal = await self._refusal(after, [*_SYNTAX, *paths], "a file does not parse")
        return refusal or Finding(True, f"{counted(len(paths), 'file')} checked")

    async def semantics(self, before: Tree, after: Tree) -> Finding:
        paths = _changed(before, after)
        result = await run_watched(self._run, after, [*_SEMANTICS, *paths])
        problems = read_report(result, PROBLEMS)
        if problems is None:
            return unfinished(result, "importing the code")
        if problems:
            return failed(problems[0].fault, "\n".join(problem.text for problem in problems))
        if plugins := [path for path in paths if path.startswith(PLUGINS) and path in after]:
            command = [*_CHECK_PLUGINS, *plugins]
            if refusal := await self._refusal(after, command, "a plugin does not load"):
                return refusal
        return Finding(True, "imports and names resolve")

    async def tests(self, before: Tree, after: Tree) -> Finding:
        return await self._suite.judge(before, after)

    async def _refusal(self, tree: Tree, command: Sequence[str], summary: str) -> Finding | None:
        result = await self._run(tree, command, _SECONDS)
        if result.status == 1:
            return failed(summary, result.output)
        return None if result.succeeded else unfinished(result, "the check")


def _changed(before: Tree, after: Tree) -> list[str]:
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
