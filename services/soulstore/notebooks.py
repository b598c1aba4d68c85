"""The logs of the inner life. They draw on the owner's private chats, and /forget reaches them.

A later line with the same id takes an entry's place.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from services.soulstore.documents import Document, as_line, parse
from services.soulstore.memory.selecting import holds_all, may_hold_all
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
        return {record["id"] for record in map(_record, lines) if record}
    sieve, may_hold = _Sieve(lines), may_hold_all(words)
    likely = sieve.records(lambda line: may_hold(line.decode(errors="replace"))) if words else []
    doomed = {record["id"] for record in likely if holds_all(_prose(record), words)}
    sources = {*doomed, *exchanges}
    while sources:
        sources = _drawn_from(sources, sieve) - doomed
        doomed |= sources
    return doomed


class _Sieve:
    """Parsing years of lines is slow, so a quick test of their bytes comes first."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._plain, self._escaped = list[bytes](), list[bytes]()  # an escape may hide anything
        for line in lines:
            (self._escaped if b"\\u" in line else self._plain).append(line)

    def records(self, is_likely: Callable[[bytes], bool]) -> Iterator[dict[str, Any]]:
        return filter(None, map(_record, [*self._escaped, *filter(is_likely, self._plain)]))


def _drawn_from(sources: Set[str], sieve: _Sieve) -> set[str]:
    ids = {each.encode() for each in sources}
    likely = sieve.records(lambda line: not ids.isdisjoint(line.split(b'"')))
    return {record["id"] for record in likely if not sources.isdisjoint(record["drawn_from"])}


def without(soul: Soul, ids: Set[str]) -> dict[str, bytes | None]:
    """The new content of each notebook that holds one of `ids`."""
    changed = {}
    for name in NOTEBOOKS:
        lines = list(soul.vault.lines(name))
        kept = [line for line in lines if not (record := _record(line)) or record["id"] not in ids]
        if len(kept) < len(lines):
            changed[name] = b"".join(kept) or None
    return changed


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        return parse(Entry, line).model_dump(exclude={"timestamp"})
    except ValueError:
        return None


def _prose(record: dict[str, Any]) -> str:
    return " ".join(_texts(record | dict.fromkeys(_LABELS)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
