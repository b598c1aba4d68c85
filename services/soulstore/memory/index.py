"""A SQLite index of the conversations. It is derived from the logs, and may be deleted."""

import json
import sqlite3
from collections.abc import Set
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from services.soulstore.memory import database, turns
from services.soulstore.memory.past import Past
from services.soulstore.memory.records import (
    RECORD,
    CorrectionRecord,
    ExchangeRecord,
    ImportedRecord,
    Record,
    ThreadRecord,
    is_conversation_log,
)
from services.soulstore.memory.search import dates, matching, recall, shelf
from services.soulstore.memory.search.shelf import Shelf
from services.soulstore.vault.vault import Vault
from shared.messages.soul import Passage, PastTurn
from shared.soul_format.seals import EMPTY_LOG, Seal, extended


class Index:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._use(database.connect(folder))

    def close(self) -> None:
        self._db.close()

    def catch_up(self, vault: Vault) -> None:
        """Read what the logs have gained. If one was rewritten, read everything again."""
        logs = {name: seal for name, seal in vault.seals.items() if is_conversation_log(name)}
        behind = [n for n in sorted(logs) if self._read.get(n) != logs[n] and vault.has_verified(n)]
        if self._read.keys() - logs or not all(self._only_grew(vault, name) for name in behind):
            self._start_over()
            self.catch_up(vault)
            return
        for name in behind:
            with self._db:
                for line in vault.lines(name, self._read.get(name, EMPTY_LOG).size):
                    with suppress(ValueError, OverflowError):  # written by hand, and accepted
                        self._add(RECORD.validate_json(line), name)
                place = name, logs[name].size, logs[name].hash
                self._db.execute("REPLACE INTO sources VALUES (?, ?, ?)", place)
            self._read[name] = logs[name]

    def erase(self, vault: Vault, records: Set[str]) -> None:
        """Follow the logs, from which exactly `records` were taken, and keep no byte of them."""
        if rewritten := [name for name in self._read if self._read[name] != vault.seals.get(name)]:
            try:
                database.begin_scrub(self._folder)
                self._remove(records, rewritten)
                self._use(database.scrubbed(self._db, self._folder))
            except (OSError, sqlite3.Error):  # no room for the copy, say
                self._start_over()
        self.catch_up(vault)

    def past(self, scope: str) -> Past:
        return Past(self._db, scope)

    def has(self, record: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM records WHERE id = ?", [record]).fetchone())

    def count(self, scope: str) -> int:
        rows = self._db.execute("SELECT count(*) FROM records WHERE spoken_in = ?", [scope])
        return int(rows.fetchone()[0])

    def everything(self, scope: str) -> list[str]:
        """The id of every exchange and imported message in `scope`."""
        rows = self._db.execute("SELECT id FROM records WHERE spoken_in = ?", [scope])
        return [record for (record,) in rows]

    def matching(self, scope: str, words: str) -> list[Passage]:
        """Every message that holds all of `words`, oldest first."""
        return matching.holding_all(self._shelves(scope), words)

    def recall(
        self,
        scope: str,
        text: str,
        now: datetime,
        characters: int,
        *,
        beside_thread_of: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> tuple[Passage, ...]:
        """The messages most relevant to `text`, oldest first. `now` is in the owner's zone.

        Beside a thread nobody has asked for memories, so the bar is higher.
        """
        within = dates.between(since, until, now.tzinfo) if since or until else None
        if not (text or within) or not (said := Shelf.find(self._db, scope)):
            return ()
        if beside_thread_of is None:
            return recall.search(said, text, now, characters, within)
        shown = turns.records_shown(self._db, scope, beside_thread_of, now)
        return recall.unasked(said, text, now, characters, within, besides=shown)

    def known_since(self, scope: str) -> datetime | None:
        firsts = [span.start for each in self._shelves(scope) if (span := each.span())]
        return datetime.fromtimestamp(min(firsts), UTC) if firsts else None

    def message(self, scope: str, chat: str, number: int) -> tuple[int, str] | None:
        """The place and the present text of a message."""
        return shelf.numbered(self._db, scope, chat, number)

    def thread(self, scope: str, chat: str, now: datetime) -> tuple[PastTurn, ...]:
        return turns.shown(self._db, scope, chat, now)

    def thread_records(self, scope: str, chat: str, now: datetime) -> set[str]:
        return set(turns.records_shown(self._db, scope, chat, now))

    def _shelves(self, scope: str) -> list[Shelf]:
        return [s for hidden in (False, True) if (s := Shelf.find(self._db, scope, hidden=hidden))]

    def _add(self, record: Record, log: str) -> None:
        db, scope = self._db, record.scope
        is_spoken = isinstance(record, ExchangeRecord | ImportedRecord)
        row = record.id, log, scope if is_spoken else None
        if not db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", row).rowcount:
            return
        origin = record.id, record.chat, record.at.timestamp()
        match record:
            case ExchangeRecord():
                turns.add(db, record)
                said = Shelf.of(db, scope, hidden=record.outcome == "refused")
                for words in record.said:
                    said.add(*origin, record.speaker, words.text, words.id, words.own)
                if record.reply:
                    said.add(*origin, None, record.reply)
            case ImportedRecord():
                speaker = f"{record.speaker} (owner)" if record.by_owner else record.speaker
                Shelf.of(db, scope).add(*origin, speaker, record.text)
            case ThreadRecord():
                turns.end_thread(db, scope, record.chat)
            case CorrectionRecord(said=edit) if found := self.message(scope, record.chat, edit.id):
                shelf.edit(db, scope, found[0], edit.text, edit.own)

    def _remove(self, records: Set[str], logs: list[str]) -> None:
        """The logs count as unread afterwards, so whatever they still hold is put back."""
        with self._db as db:
            rows = db.execute(
                "DELETE FROM records WHERE id IN (SELECT value FROM json_each(?))"
                " AND log IN (SELECT value FROM json_each(?)) RETURNING id",
                (json.dumps(list(records)), json.dumps(logs)),
            )
            gone = json.dumps([record for (record,) in rows])
            db.execute("DELETE FROM turns WHERE record IN (SELECT value FROM json_each(?))", [gone])
            shelf.remove(db, gone)
            db.executemany("DELETE FROM sources WHERE name = ?", zip(logs))

    def _only_grew(self, vault: Vault, name: str) -> bool:
        read = self._read.get(name)
        return read is None or extended(read, vault.lines(name, read.size)) == vault.seals[name]

    def _use(self, db: sqlite3.Connection) -> None:
        self._db = db
        sources = db.execute("SELECT name, size, hash FROM sources")
        self._read = {name: Seal(size=size, hash=digest) for name, size, digest in sources}

    def _start_over(self) -> None:
        self._db.close()
        self._use(database.emptied(self._folder))
