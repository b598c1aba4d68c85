"""One scope's messages, numbered in the order that they were said.

A shelf owns a range of places, so a search reads nothing of any other scope, and a message's
neighbours are at the next places.
"""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple, Self

from services.soulstore.memory.search.dates import DAY, Period
from services.soulstore.memory.search.terms import indexed
from shared.messages.soul import Passage

_PLACE_BITS = 32  # as in `schema.sql`
_LISTED = "(SELECT value FROM json_each(?))"


class Card(NamedTuple):
    """What ranking needs to know of a message."""

    place: int
    chat: str
    at: float
    speaker: str | None
    size: int


class Shelf:
    def __init__(self, db: sqlite3.Connection, number: int) -> None:
        self._db, self._number = db, number
        first = number << _PLACE_BITS
        (last,) = db.execute(
            "SELECT max(place) FROM messages WHERE place < ?", [first + (1 << _PLACE_BITS)]
        ).fetchone()
        self.places = range(first, max(first, (last or 0) + 1))

    @classmethod
    def find(cls, db: sqlite3.Connection, scope: str, *, hidden: bool = False) -> Self | None:
        rows = db.execute(
            "SELECT shelf FROM shelves WHERE (scope, hidden) = (?, ?)", (scope, hidden)
        )
        return next((cls(db, number) for (number,) in rows), None)

    @classmethod
    def of(cls, db: sqlite3.Connection, scope: str, *, hidden: bool = False) -> Self:
        """The hidden one keeps refused exchanges and text that was edited away."""
        if found := cls.find(db, scope, hidden=hidden):
            return found
        made = db.execute("INSERT INTO shelves VALUES (NULL, ?, ?)", (scope, hidden))
        return cls(db, made.lastrowid or 0)

    def add(
        self,
        record: str,
        chat: str,
        at: float,
        speaker: str | None,
        text: str,
        number: int | None = None,
        own: str | None = None,
    ) -> None:
        place = self.places.stop
        row = place, record, chat, number, at, speaker, len(text), text, own
        self._db.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        _post(self._db, place, text)
        self._db.execute(
            "INSERT INTO days VALUES (?1, ?2, ?3, ?3) "
            "ON CONFLICT DO UPDATE SET first = min(first, ?3), last = ?3",
            (self._number, at // DAY, place),
        )
        if speaker:
            self._db.execute(
                "INSERT OR IGNORE INTO speakers VALUES (?, ?)", (self._number, speaker)
            )
        self.places = range(self.places.start, place + 1)

    def speakers(self) -> list[str]:
        rows = self._db.execute("SELECT name FROM speakers WHERE shelf = ?", [self._number])
        return [name for (name,) in rows]

    def span(self) -> Period | None:
        """From the first message to the last."""
        first, last = self._db.execute(
            "SELECT (SELECT min(at) FROM messages WHERE place >> 32 = ?1),"
            " (SELECT max(at) FROM messages WHERE place >> 32 = ?1)",
            [self._number],
        ).fetchone()
        return None if first is None else Period(first, last)

    def during(self, period: Period, limit: int) -> list[int]:
        """The latest places of `period`."""
        rows = self._db.execute(
            "SELECT place FROM messages WHERE place >> 32 = ? AND at >= ? AND at < ?"
            " ORDER BY at DESC LIMIT ?",
            (self._number, period.start, period.stop, limit),
        )
        return [place for (place,) in rows]

    def extent(self, period: Period) -> range:
        """Every place of `period`. An import may have put messages of other times in between."""
        first, last = self._db.execute(
            "SELECT min(first), max(last) FROM days WHERE shelf = ? AND day BETWEEN ? AND ?",
            (self._number, period.start // DAY, period.stop // DAY),
        ).fetchone()
        return range(0) if first is None else range(first, last + 1)

    def holding(self, terms: Iterable[str], places: range, limit: int) -> list[int]:
        """The latest places that hold all of `terms`."""
        expression = " AND ".join(f'"{term}"' for term in terms)  # a term has no punctuation
        (found,) = self._db.execute(
            # One array is much quicker to fetch than a row for each place.
            "SELECT json_group_array(rowid) FROM (SELECT rowid FROM postings"
            " WHERE postings MATCH ? AND rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?)",
            (expression, places.start, places.stop, limit),
        ).fetchone()
        return list(json.loads(found))

    def places_of(self, records: list[str]) -> set[int]:
        query = f"SELECT place FROM messages WHERE record IN {_LISTED}"
        return {place for (place,) in self._db.execute(query, [json.dumps(records)])}

    def cards(self, places: Iterable[int]) -> dict[int, Card]:
        query = f"SELECT place, chat, at, speaker, size FROM messages WHERE place IN {_LISTED}"
        ours = json.dumps([place for place in places if place in self.places])
        return {row[0]: Card(*row) for row in self._db.execute(query, [ours])}

    def passage(self, place: int) -> Passage:
        record, at, speaker, text = self._db.execute(
            "SELECT record, at, speaker, text FROM messages WHERE place = ?", [place]
        ).fetchone()
        at = datetime.fromtimestamp(at, UTC)
        return Passage(record=record, at=at, speaker=speaker, text=text)

    def texts_with(self, choices: Iterable[Iterable[str]]) -> list[tuple[float, str, str]]:
        """Those with one term of each choice, with their times and records."""
        either = (" OR ".join(f'"{term}"' for term in choice) for choice in choices)
        return self._db.execute(
            "SELECT at, record, text FROM messages WHERE place IN (SELECT rowid FROM postings"
            " WHERE postings MATCH ? AND rowid >= ? AND rowid < ?) ORDER BY place",
            (" AND ".join(f"({each})" for each in either), self.places.start, self.places.stop),
        ).fetchall()

    def records(self) -> list[str]:
        query = "SELECT json_group_array(record) FROM messages WHERE place >= ? AND place < ?"
        (found,) = self._db.execute(query, (self.places.start, self.places.stop)).fetchone()
        return list(json.loads(found))


def numbered(db: sqlite3.Connection, scope: str, chat: str, number: int) -> tuple[int, str] | None:
    found: tuple[int, str] | None = db.execute(
        "SELECT place, text FROM messages CROSS JOIN shelves ON shelf = place >> 32"
        " WHERE chat = ? AND number = ? AND scope = ? ORDER BY at DESC, place DESC",
        (chat, number, scope),
    ).fetchone()
    return found


def edit(db: sqlite3.Connection, scope: str, place: int, text: str, own: str | None) -> None:
    """The log still holds the earlier wording, so /forget must still find it."""
    record, chat, at, speaker, before = db.execute(
        "SELECT record, chat, at, speaker, text FROM messages WHERE place = ?", [place]
    ).fetchone()
    _unpost(db, place, before)
    row = len(text), text, own, place
    db.execute("UPDATE messages SET size = ?, text = ?, own = ? WHERE place = ?", row)
    _post(db, place, text)
    Shelf.of(db, scope, hidden=True).add(record, chat, at, speaker, before)


def remove(db: sqlite3.Connection, records: Iterable[str]) -> None:
    theirs, listed = f"FROM messages WHERE record IN {_LISTED}", [json.dumps(list(records))]
    for place, text in db.execute(f"SELECT place, text {theirs} ORDER BY place", listed):
        _unpost(db, place, text)
    speakers = set(db.execute(f"DELETE {theirs} RETURNING place >> 32, speaker", listed))
    db.executemany(
        "DELETE FROM speakers WHERE (shelf, name) = (?1, ?2) AND NOT EXISTS (SELECT 1 FROM messages"
        " WHERE place >= ?1 << 32 AND place < (?1 + 1) << 32 AND speaker = ?2)",
        speakers,
    )


def _post(db: sqlite3.Connection, place: int, text: str) -> None:
    db.execute("INSERT INTO postings (rowid, terms) VALUES (?, ?)", (place, indexed(text)))


def _unpost(db: sqlite3.Connection, place: int, text: str) -> None:
    query = "INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ?, ?)"
    db.execute(query, (place, indexed(text)))
