"""The hash-chained record of every write.

It is cut into segments, and each opens with the state of all files, so a start reads only the last.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from services.soulstore.vault.seals import Seal
from shared.files import replace_file

SEGMENT_ENTRIES = 1000


class BrokenLedger(Exception):
    pass


class Entry(BaseModel, frozen=True, extra="forbid"):
    seq: int
    at: datetime
    by: str
    action: str
    files: dict[str, Seal | None]  # None: deleted
    disputes: dict[str, Seal | None] | None = None  # all that are open, when that changes
    prev: str

    def line(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode() + b"\n"


@dataclass
class Ledger:
    folder: Path
    segment: int = 1
    entries_in_segment: int = 0
    seq: int = 0
    head: str = ""  # SHA-256 of the last line
    seals: dict[str, Seal] = field(default_factory=dict)
    disputes: dict[str, Seal | None] = field(default_factory=dict)  # each with its seal back then

    @property
    def path(self) -> Path:
        return self.folder / f"{self.segment:06}.jsonl"

    def segments(self) -> list[Path]:
        return sorted(self.folder.glob(f"{'[0-9]' * 6}.jsonl"))

    def load(self) -> None:
        """Read the last segment. If it is broken, the state is that of its sound part."""
        for path in self.segments()[-1:]:
            for _ in self.replay(path, trust_start=True):
                pass

    def replay(self, path: Path, *, trust_start: bool = False) -> Iterator[Entry]:
        self.segment, self.entries_in_segment = int(path.stem), 0
        for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
            try:
                entry = Entry.model_validate_json(line)
            except ValueError:
                raise BrokenLedger(f"line {number} of ledger/{path.name} is no entry") from None
            follows = (entry.seq, entry.prev) == (self.seq + 1, self.head)
            if entry.line() != line or not (follows or (trust_start and number == 1)):
                raise BrokenLedger(f"the chain breaks at line {number} of ledger/{path.name}")
            self.apply(entry)
            yield entry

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
        self.seq, self.head = entry.seq, hashlib.sha256(entry.line()).hexdigest()
        self.entries_in_segment += 1
        for name, seal in entry.files.items():
            if seal:
                self.seals[name] = seal
            else:
                self.seals.pop(name, None)
        if entry.disputes is not None:
            self.disputes = dict(entry.disputes)

    def start_segment(self, at: datetime, action: str = "carry") -> None:
        entry = self.next(at, "soulstore", action, dict(self.seals), self.disputes)
        replace_file(self.folder / f"{self.segment + 1:06}.jsonl", entry.line())
        self.segment, self.entries_in_segment = self.segment + 1, 0
        self.apply(entry)
