"""The copy of the code that the coding agent works on. To evolver it is only bytes."""

from collections.abc import Sequence

from services.evolver.jobs import Run
from services.evolver.soul_guard import Changes, changes_between, objection_to_changes
from shared.messages.sandbox import JobResult
from shared.model.toolbox import ToolFailed
from shared.shell import Tree

COMMAND_SECONDS = 120
_NO_PLAIN_FILE = {"executable": "made executable", "link": "a link", "special": "no ordinary file"}


class Workbench:
    def __init__(self, before: Tree, run: Run) -> None:
        self.before, self._run = before, run
        self.tree: Tree = before
        self.refusals: list[str] = []

    def read(self, path: str) -> str:
        if path not in self.tree:
            raise ToolFailed("There is no such file. Paths start at the root of the copy.")
        return self.tree[path].decode(errors="replace")

    def apply(self, changes: Changes) -> None:
        """All of them, or none."""
        merged = {**self.tree, **changes}
        tree = {path: content for path, content in merged.items() if content is not None}
        if objection := objection_to_changes(changes_between(self.before, tree), self.before):
            raise self._refusal(objection)
        self.tree = tree

    async def run(self, command: Sequence[str]) -> str:
        """What the command changes in its own copy comes back through Soul Guard."""
        result = await self._run(self.tree, command, COMMAND_SECONDS)
        try:
            if result.ending == "exited":
                self._take_changes(result)
        except ToolFailed as refusal:
            raise ToolFailed(f"{refusal}\n\n{_report(result)}") from None
        return _report(result)

    def _take_changes(self, result: JobResult) -> None:
        for change in result.changes:
            if oddity := _NO_PLAIN_FILE.get(change.kind):
                raise self._refusal(f"{change.path[:100]!a} is {oddity}")
        self.apply({c.path: None if c.kind == "deleted" else c.content for c in result.changes})

    def _refusal(self, objection: str) -> ToolFailed:
        self.refusals.append(objection)
        return ToolFailed(f"Soul Guard refused this, and nothing was changed: {objection}.")


def _report(result: JobResult) -> str:
    if result.ending == "exited":
        return f"{result.output}\n[exit status {result.status}]".lstrip()
    return f"{result.output}\n[killed at the limit on {result.ending}; no change was kept]".lstrip()
