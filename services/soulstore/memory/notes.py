"""The index's record of the notebooks, for /forget: each entry's words, and what it drew on."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from datetime import datetime
from typing import Any

from services.soulstore.documents import Document, parse
from services.soulstore.memory.search import shelf
from services.soulstore.memory.search.shelf import Shelf

NOTEBOOKS = (
    "diary.jsonl", "dreams.jsonl", "knowledge.jsonl", "lessons.jsonl",
    "outcomes.jsonl", "publications.jsonl", "questions.jsonl", "reflections.jsonl", "tasks.jsonl",
)  # fmt: skip
SCOPE = "notebooks"  # of their shelf. No ticket has it, so nothing is recalled from there
_MARK = "note "  # before the id on that shelf: an outcome has the same id as its exchange
# Fields that code fills in. `/forget daily` does not mean every nightly reflection.
_LABELS = {
    "author", "date", "drawn_from", "dreamType", "id", "kind", "learnt", "origin", "path",
    "published_at", "since", "state", "timestamp", "told", "type", "until", "verdict", "weak_at",
    "wishes",
}  # fmt: skip


class Entry(Document):
    id: str
    timestamp: datetime
    drawn_from: tuple[str, ...] = ()  # ids of exchanges and entries. It is forgotten with them


def add(db: sqlite3.Connection, lines: Iterable[bytes], notebook: str) -> None:
    """An entry's earlier versions count too, since the file still holds them."""
    notes = Shelf.of(db, SCOPE)
    for line in lines:
        with suppress(ValueError):  # a line that the owner wrote and accepted
            entry = parse(Entry, line)
            notes.add(_MARK + entry.id, notebook, 0, None, _prose(entry))
            sources = [(source, entry.id) for source in entry.drawn_from]
            db.executemany("INSERT OR IGNORE INTO drawn VALUES (?, ?)", sources)


def remove(db: sqlite3.Connection, ids: Set[str]) -> None:
    shelf.remove(db, [_MARK + each for each in ids])
    listed = json.dumps(list(ids))
    db.execute("DELETE FROM drawn WHERE note IN (SELECT value FROM json_each(?))", [listed])


def ids_of(records: Iterable[str]) -> set[str]:
    return {record.removeprefix(_MARK) for record in records}


def drawn_from(db: sqlite3.Connection, sources: Set[str]) -> set[str]:
    """Directly, or by way of other entries."""
    rows = db.execute(
        "WITH RECURSIVE found (note) AS ("
        " SELECT note FROM drawn WHERE source IN (SELECT value FROM json_each(?))"
        " UNION SELECT drawn.note FROM found JOIN drawn ON source = found.note"
        ") SELECT note FROM found",
        [json.dumps(list(sources))],
    )
    return {note for (note,) in rows}


def holding(db: sqlite3.Connection, ids: Set[str]) -> set[str]:
    """The notebooks with one of these entries."""
    query = "SELECT DISTINCT chat FROM messages WHERE record IN (SELECT value FROM json_each(?))"
    return {name for (name,) in db.execute(query, [json.dumps([_MARK + each for each in ids])])}


def _prose(entry: Entry) -> str:
    text = " ".join(_texts(entry.model_dump(exclude=_LABELS)))
    return text.encode(errors="replace").decode()  # SQLite takes no half of a surrogate pair


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
