"""Makes a change to several files all-or-nothing.

The journal names what is about to happen. Appends come next, and the ledger's line last: once that
is on disk the change counts, and staged files are renamed into place. A start that finds a journal
finishes the change if the ledger has it, and takes the appends back if not.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from shared.files import append_file, sync_folder, write_synced
from shared.soul_format.layout import JOURNAL, STAGING


class _Plan(BaseModel):
    """Paths are relative to the soul, which may be moved before its next start."""

    ledger: str
    line: bytes
    sizes: dict[str, int | None]  # of each file that grows, before it does
    replaced: list[str]  # each by the staged file of its position
    deleted: list[str]


class Journal:
    def __init__(self, root: Path) -> None:
        self._root, self._staging = root, root / STAGING
        self._path = root / JOURNAL

    def commit(
        self,
        ledger: str,
        line: bytes,
        append: Mapping[str, bytes],
        replace: Mapping[str, bytes | None],
    ) -> None:
        """Returns once the change counts. `settle` has to follow, whether or not this raises."""
        contents = {name: content for name, content in replace.items() if content is not None}
        make_folder(self._staging)
        for name in (ledger, *append, *contents):
            make_folder((self._root / name).parent)
        for number, content in enumerate(contents.values()):
            write_synced(self._staging / str(number), content)
        plan = _Plan(
            ledger=ledger,
            line=line,
            sizes={name: self._size(name) for name in (*append, ledger)},
            replaced=list(contents),
            deleted=[name for name in replace if name not in contents],
        )
        is_new = not self._path.exists()
        write_synced(self._path, plan.model_dump_json().encode())
        if contents or is_new:
            sync_folder(self._staging)
        for name, content in (*append.items(), (ledger, line)):
            append_file(self._root / name, content)

    def is_open(self) -> bool:
        """Whether a process died in the middle of a change."""
        return bool(self._size(JOURNAL))

    def settle(self) -> None:
        """Finish the change in the journal, or undo it. Safe to repeat."""
        self._staging.mkdir(mode=0o750, exist_ok=True)
        if plan := self._plan():
            (self._finish if self._counts(plan) else self._undo)(plan)
            os.truncate(self._path, 0)
        for leftover in self._staging.iterdir():
            if leftover != self._path:
                leftover.unlink()

    def _plan(self) -> _Plan | None:
        with suppress(FileNotFoundError, ValueError):  # torn: nothing had begun
            plan = _Plan.model_validate_json(self._path.read_bytes())
            paths = map(Path, (*plan.sizes, *plan.replaced, *plan.deleted))
            if not any(path.is_absolute() or ".." in path.parts for path in paths):
                return plan
        return None

    def _counts(self, plan: _Plan) -> bool:
        with suppress(FileNotFoundError), (self._root / plan.ledger).open("rb") as file:
            file.seek(plan.sizes[plan.ledger] or 0)
            return file.readline() == plan.line
        return False

    def _finish(self, plan: _Plan) -> None:
        for number, name in enumerate(plan.replaced):
            if (staged := self._staging / str(number)).exists():
                staged.replace(self._root / name)
        for name in plan.deleted:
            (self._root / name).unlink(missing_ok=True)
        for folder in {(self._root / name).parent for name in plan.replaced + plan.deleted}:
            if folder.exists():
                sync_folder(folder)
                self._remove_if_empty(folder)

    def _undo(self, plan: _Plan) -> None:
        for name, size in plan.sizes.items():
            if size is None:
                (self._root / name).unlink(missing_ok=True)
            elif (self._size(name) or 0) > size:
                with (self._root / name).open("r+b") as file:
                    file.truncate(size)
                    os.fsync(file.fileno())

    def _size(self, name: str) -> int | None:
        path = self._root / name
        return path.stat().st_size if path.exists() else None

    def _remove_if_empty(self, folder: Path) -> None:
        if folder != self._root and not folder.name.startswith("."):
            with suppress(OSError):
                folder.rmdir()


def make_folder(folder: Path) -> None:
    """With its parents, each readable by the group. Raises if something else has its name."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o750)
        sync_folder(folder.parent)
