"""A folder that outlasts its jobs. Nothing is copied in or out, and only sizes are read."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from services.sandbox.warden.folder import TooMuch, size_of, walk

_MOST_ENTRIES = 5000
_COUNTED_AT_MOST = 10 * _MOST_ENTRIES
_REST = 4  # times as long as the last count took


class Workspace:
    def __init__(self, path: str, room: int | None, needs: int, clears: bool) -> None:
        self.path, self._room, self._needs, self.clears = Path(path), room, needs, clears
        self.largest_file: int | None = None
        self.used: int | None = None
        self._allowed, self._next_count = (0, 0), 0.0

    def make(self) -> None:
        """As root with the job's group, in a container: no job can then open it to others."""
        with suppress(FileExistsError):
            self.path.mkdir(0o700)
        self.path.chmod(0o770)

    def enter(self) -> None:
        """Raises `TooMuch` if the job cannot start."""
        if self._room is None:
            return
        used, entries = self._count(unlock=True)
        is_full = used + self._needs > self._room or entries > _MOST_ENTRIES
        if is_full and self._needs:
            raise TooMuch
        # In a full one a job still runs, so that it can delete. It cannot write.
        self.largest_file = 0 if is_full else self._room + 1
        self._allowed = max(used, self._room), max(entries, _MOST_ENTRIES)

    def glance(self) -> None:
        if time.monotonic() >= self._next_count:
            self.check()

    def check(self) -> None:
        if self._room is not None:
            used, entries = self._count()
            if used > self._allowed[0] or entries > self._allowed[1]:
                raise TooMuch

    def _count(self, *, unlock: bool = False) -> tuple[int, int]:
        """`unlock` only while no job runs, which could put a link in a folder's place."""
        began, used, entries, self.used = time.monotonic(), 0, 0, None
        for entries, (path, facts) in enumerate(walk(self.path), 1):
            used += size_of(facts)
            if entries > _COUNTED_AT_MOST:
                raise TooMuch
            if unlock and stat.S_ISDIR(facts.st_mode) and ~facts.st_mode & stat.S_IRWXU:
                os.chmod(path, stat.S_IRWXU)  # noqa: PTH101
        self.used, now = used, time.monotonic()
        self._next_count = now + _REST * (now - began)
        return used, entries
