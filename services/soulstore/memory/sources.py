"""The index's record of the logs: how far each was read, and which one a line is in."""

import json
import sqlite3
from collections.abc import Iterable

from services.soulstore.memory.records import (
    CorrectionRecord,
    ExchangeRecord,
    ImportedRecord,
    Record,
)
from shared.soul_format.seals import Seal


def read(db: sqlite3.Connection) -> dict[str, Seal]:
    rows = db.execute("SELECT name, size, hash FROM sources")
    return {name: Seal(size=size, hash=digest) for name, size, digest in rows}


def note_read(db: sqlite3.Connection, log: str, seal: Seal | None) -> None:
    if seal:
        db.execute("REPLACE INTO sources VALUES (?, ?, ?)", (log, seal.size, seal.hash))
    else:
        db.execute("DELETE FROM sources WHERE name = ?", [log])


def add(db: sqlite3.Connection, record: Record, log: str) -> bool:
    """False if its id is known already."""
    is_spoken = isinstance(record, ExchangeRecord | ImportedRecord)
    row = record.id, log, record.scope if is_spoken else None
    if not db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", row).rowcount:
        return False
    if isinstance(record, CorrectionRecord):
        edit = log, record.id, record.chat, record.said.id
        db.execute("INSERT INTO edits VALUES (?, ?, ?, ?)", edit)
    return True


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM records").fetchone()[0])


def remove(db: sqlite3.Connection, records: Iterable[str], logs: Iterable[str]) -> set[str]:
    """Returns those of `records` that were in `logs`."""
    rows = db.execute(
        "DELETE FROM records WHERE id IN (SELECT value FROM json_each(?))"
        " AND log IN (SELECT value FROM json_each(?)) RETURNING id",
        (json.dumps(list(records)), json.dumps(list(logs))),
    )
    gone = {record for (record,) in rows}
    query = "DELETE FROM edits WHERE record IN (SELECT value FROM json_each(?))"
    db.execute(query, [json.dumps(list(gone))])
    return gone


def note_irregular(db: sqlite3.Connection, log: str) -> None:
    db.execute("INSERT OR IGNORE INTO irregular VALUES (?)", [log])


def irregular(db: sqlite3.Connection) -> set[str]:
    return {log for (log,) in db.execute("SELECT log FROM irregular")}


def holding(db: sqlite3.Connection, records: Iterable[str]) -> set[str]:
    query = "SELECT DISTINCT log FROM records WHERE id IN (SELECT value FROM json_each(?))"
    return {log for (log,) in db.execute(query, [json.dumps(list(records))])}


def lacking(db: sqlite3.Connection, records: Iterable[str]) -> set[str]:
    query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM records)"
    return {record for (record,) in db.execute(query, [json.dumps(list(records))])}


def edited_in(db: sqlite3.Connection, log: str) -> set[tuple[str, int]]:
    return set(db.execute("SELECT chat, number FROM edits WHERE log = ?", [log]))
