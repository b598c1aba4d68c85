"""The logs of the inner life. They draw on the owner's private chats, and /forget reaches them.

A later line with the same id takes an entry's place.
"""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from services.soulstore.documents import as_line, parse
from services.soulstore.memory import notes
from services.soulstore.memory.notes import NOTEBOOKS, Entry
from services.soulstore.soul import Soul

E = TypeVar("E", bound=Entry)


@dataclass(frozen=True)
class Notebook(Generic[E]):
    name: str
    kind: type[E]

    def __post_init__(self) -> None:
        assert self.name in NOTEBOOKS

    def entries(self, soul: Soul) -> Mapping[str, E]:
        """By id, oldest first. For reading only."""
        return soul.log_view(self.name, self._with, dict[str, E]())

    def since(self, soul: Soul, moment: datetime) -> list[E]:
        earliest = moment.timestamp()  # a time that was written by hand may have no zone
        return [e for e in self.entries(soul).values() if e.timestamp.timestamp() >= earliest]

    def lines(self, *entries: E) -> dict[str, bytes]:
        """To append."""
        return {self.name: b"".join(map(as_line, entries))} if entries else {}

    def _with(self, known: dict[str, E], lines: Iterable[bytes]) -> dict[str, E]:
        found = dict(known)
        for line in lines:
            with suppress(ValueError):  # a line that the owner wrote and accepted
                entry = parse(self.kind, line)
                found[entry.id] = entry
        return found


def to_forget(soul: Soul, words: str | None, exchanges: Set[str]) -> set[str]:
    """The entries that hold `words`, or for None all, and whatever was drawn from those."""
    if words is None:
        return notes.ids_of(soul.index.shelved(notes.SCOPE))
    doomed = notes.ids_of(record for record, _ in soul.index.matching(notes.SCOPE, words))
    return doomed | soul.index.notes_drawn_from({*doomed, *exchanges})


def without(soul: Soul, ids: Set[str]) -> dict[str, bytes | None]:
    """The new content of each notebook that holds one of `ids`."""
    return {
        name: b"".join(line for line in soul.vault.lines(name) if not _is_one_of(ids, line)) or None
        for name in sorted(soul.index.notebooks_holding(ids))
    }


def _is_one_of(ids: Set[str], line: bytes) -> bool:
    with suppress(ValueError):
        return parse(Entry, line).id in ids
    return False
