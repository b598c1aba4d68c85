"""The logs of the inner life. They draw on the owner's private chats, and /forget reaches them.

A later line with the same id takes an entry's place.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from services.soulstore.documents import Document, as_line, parse
from services.soulstore.memory.selecting import Sought
from services.soulstore.soul import Soul

NOTEBOOKS = (
    "diary.jsonl", "dreams.jsonl", "knowledge.jsonl", "lessons.jsonl",
    "outcomes.jsonl", "publications.jsonl", "questions.jsonl", "reflections.jsonl", "tasks.jsonl",
)  # fmt: skip
# Fields that code fills in. `/forget daily` does not mean every nightly reflection.
_LABELS = (
    "author", "date", "drawn_from", "dreamType", "id", "kind", "learnt", "origin", "path",
    "published_at", "since", "state", "told", "type", "until", "verdict", "weak_at", "wishes",
)  # fmt: skip
_ID = re.compile(rb'"id"\s*:\s*"([^"]*)"')


class Entry(Document):
    id: str
    timestamp: datetime
    drawn_from: tuple[str, ...] = ()  # ids of exchanges and entries. It is forgotten with them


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
    lines = [line for name in NOTEBOOKS for line in soul.vault.lines(name)]
    if words is None:
        return {record["id"] for record in _records(lines)}
    doomed = _holding(Sought(words), lines) if words else set()
    sources = {*doomed, *exchanges}
    cited = [(_cited(line), line) for line in lines] if sources else []
    while sources:
        ids = {each.encode() for each in sources}
        likely = _records(line for some, line in cited if some is None or not ids.isdisjoint(some))
        sources = {e["id"] for e in likely if not sources.isdisjoint(e["drawn_from"])} - doomed
        doomed |= sources
    return doomed


def without(soul: Soul, ids: Set[str]) -> dict[str, bytes | None]:
    """The new content of each notebook that holds one of `ids`."""

    def is_doomed(line: bytes) -> bool:
        is_likely = _is_escaped(line) or not ids.isdisjoint(map(_text, _ID.findall(line)))
        return is_likely and any(record["id"] in ids for record in _records([line]))

    changed = {}
    for name in NOTEBOOKS:
        lines = list(soul.vault.lines(name))
        if len(kept := [line for line in lines if not is_doomed(line)]) < len(lines):
            changed[name] = b"".join(kept) or None
    return changed


def _holding(sought: Sought, lines: Iterable[bytes]) -> set[str]:
    """Parsing years of lines is slow, so here and above a quick test of their bytes comes first."""
    likely = (line for line in lines if _is_escaped(line) or sought.may_be_in(_text(line)))
    return {record["id"] for record in _records(likely) if sought.is_in(_prose(record))}


def _cited(line: bytes) -> list[bytes] | None:
    """All that it was drawn from, and maybe more. None if only parsing can tell."""
    if _is_escaped(line):
        return None
    start = line.find(b'"drawn_from"')
    return line[start : line.find(b'"]', start)].split(b'"')[3::2]


def _is_escaped(line: bytes) -> bool:
    """An escape may hide anything."""
    return b"\\" in line and b"\\u" in line  # one byte is found much faster than two


def _text(content: bytes) -> str:
    return content.decode(errors="replace")


def _records(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        with suppress(ValueError):
            yield parse(Entry, line).model_dump(exclude={"timestamp"})


def _prose(record: dict[str, Any]) -> str:
    return " ".join(_texts(record | dict.fromkeys(_LABELS)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
