"""The hash-chained record of every write.

It is cut into segments, and each opens with the state of all files, so a start reads only the last.
"""

import hashlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from shared.soul_format.seals import Seal

# Why a segment was opened.
CARRY, BROKEN, ACCEPTED = "carry", "ledger broken", "ledger accepted"


class BrokenLedger(Exception):
    pass


class Entry(BaseModel, frozen=True, extra="forbid"):
    seq: int
    at: datetime
    by: str
    action: str
    files: dict[str, Seal | None]  # None: deleted
    disputes: dict[str, Seal | None] | None = None  # all that are open, when that changes
    since: dict[str, int] | None = None  # where a segment opens: the entry that began each dispute
    note: str | None = None
    prev: str

    def line(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode() + b"\n"


@dataclass
class Ledger:
    folder: Path
    segment: int = 1
    entries_in_segment: int = 0
    size: int = 0  # of the segment, as far as it has been read
    seq: int = 0
    head: str = ""  # SHA-256 of the last line
    seals: dict[str, Seal] = field(default_factory=dict)
    disputes: dict[str, Seal | None] = field(default_factory=dict)  # each with its seal back then
    since: dict[str, int] = field(default_factory=dict)  # the entry that began each dispute

    @property
    def path(self) -> Path:
        return self.path_of(self.segment)

    def segments(self) -> list[Path]:
        return sorted(self.folder.glob(f"{'[0-9]' * 6}.jsonl"))

    def catch_up(self) -> None:
        """Read what was added; at first, the last segment. If it breaks, the sound part counts."""
        if not self.seq:
            for path in self.segments()[-1:]:
                deque(self.replay(path, trust_start=True), maxlen=0)
            return
        size = self.path.stat().st_size if self.path.exists() else 0
        if size < self.size:
            raise BrokenLedger(f"ledger/{self.path.name} was cut short")
        if size > self.size:
            deque(self._read_on(trust_start=False), maxlen=0)
        while (following := self.path_of(self.segment + 1)).exists():
            deque(self.replay(following), maxlen=0)

    def replay(self, path: Path, *, trust_start: bool = False) -> Iterator[Entry]:
        self.segment, self.entries_in_segment, self.size = int(path.stem), 0, 0
        return self._read_on(trust_start)

    def _read_on(self, trust_start: bool) -> Iterator[Entry]:
        for line in self.path.read_bytes()[self.size :].splitlines(keepends=True):
            where = f"line {self.entries_in_segment + 1} of ledger/{self.path.name}"
            try:
                entry = Entry.model_validate_json(line)
            except ValueError:
                raise BrokenLedger(f"{where} is no entry") from None
            follows = (entry.seq, entry.prev) == (self.seq + 1, self.head)
            if entry.line() != line or not (follows or (trust_start and not self.size)):
                raise BrokenLedger(f"the chain breaks at {where}")
            self.apply(entry)
            yield entry

    def path_of(self, segment: int) -> Path:
        return self.folder / f"{segment:06}.jsonl"

    def next(
        self,
        at: datetime,
        by: str,
        action: str,
        files: dict[str, Seal | None],
        disputes: dict[str, Seal | None] | None = None,
    ) -> Entry:
        seq, prev = self.seq + 1, self.head
        return Entry(
            seq=seq, at=at, by=by, action=action, files=files, disputes=disputes, prev=prev
        )

    def apply(self, entry: Entry) -> None:
        line = entry.line()
        self.seq, self.head = entry.seq, hashlib.sha256(line).hexdigest()
        self.size += len(line)
        self.entries_in_segment += 1
        for name, seal in entry.files.items():
            if seal:
                self.seals[name] = seal
            else:
                self.seals.pop(name, None)
        if entry.disputes is not None:
            self.disputes = dict(entry.disputes)
            since = entry.since or self.since
            self.since = {name: since.get(name, entry.seq) for name in self.disputes}
