"""A SQLite index of the conversations and notebooks. It is derived, and may be deleted."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from services.soulstore.memory import database, notes, sources, turns
from services.soulstore.memory.past import Past
from services.soulstore.memory.records import (
    RECORD,
    CorrectionRecord,
    ExchangeRecord,
    ImportedRecord,
    Record,
    ThreadRecord,
    is_conversation_log,
    own_id,
)
from services.soulstore.memory.search import dates, matching, recall, shelf
from services.soulstore.memory.search.shelf import Shelf
from services.soulstore.vault.vault import Vault
from shared.messages.soul import Passage, PastTurn
from shared.soul_format.seals import EMPTY_LOG, extended

_MANY = 1000  # records


class Index:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._use(database.connect(folder))

    def close(self) -> None:
        self._db.close()

    def catch_up(self, vault: Vault) -> None:
        """Read what the logs have gained. If one was rewritten, read everything again."""
        logs = {name: seal for name, seal in vault.seals.items() if _is_indexed(name)}
        behind = [n for n in sorted(logs) if self._read.get(n) != logs[n] and vault.has_verified(n)]
        if self._read.keys() - logs or not all(self._only_grew(vault, name) for name in behind):
            self._start_over()
            self.catch_up(vault)
            return
        for name in behind:
            with self._db:
                self._take_in(vault.lines(name, self._read.get(name, EMPTY_LOG).size), name)
                sources.note_read(self._db, name, logs[name])
            self._read[name] = logs[name]

    def logs_without(self, vault: Vault, records: Set[str]) -> set[str]:
        """The logs that are known, line by line, to hold none of `records`."""
        read = {name for name, seal in self._read.items() if seal == vault.seals.get(name)}
        return read - sources.irregular(self._db) - sources.holding(self._db, records)

    def edited_in(self, log: str) -> set[tuple[str, int]]:
        """The chat and number of each message that a line of `log` corrects."""
        return sources.edited_in(self._db, log)

    def notes_drawn_from(self, records: Set[str]) -> set[str]:
        return notes.drawn_from(self._db, records)

    def notebooks_holding(self, entries: Set[str]) -> set[str]:
        return notes.holding(self._db, entries)

    def erase(self, vault: Vault, records: Set[str]) -> database.Scrub | None:
        """Follow the logs, from which exactly `records` were taken since they were last read.

        No search finds them after this, but their bytes stay until the scrub is finished.
        """
        if database.has_abandoned_scrub(self._folder) or self._is_mostly(records):
            self._start_over()
        if rewritten := [name for name in self._read if self._read[name] != vault.seals.get(name)]:
            try:
                scrub = database.Scrub(self._folder)
                self._remove(vault, records, rewritten)
                return scrub
            except (OSError, sqlite3.Error):  # a full disk, say
                self._start_over()
        self.catch_up(vault)
        return None

    def finish(self, vault: Vault, scrub: database.Scrub) -> None:
        """Go on with the clean copy, which learns from the logs what was said meanwhile."""
        self._db.close()
        self._use(scrub.finish())
        self.catch_up(vault)

    def past(self, scope: str) -> Past:
        return Past(self._db, scope)

    def has(self, record: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM records WHERE id = ?", [record]).fetchone())

    def lacking(self, records: Set[str]) -> set[str]:
        return sources.lacking(self._db, records)

    def count(self, scope: str) -> int:
        rows = self._db.execute("SELECT count(*) FROM records WHERE spoken_in = ?", [scope])
        return int(rows.fetchone()[0])

    def newest_turn(self) -> int:
        return int(self._db.execute("SELECT max(turn) FROM turns").fetchone()[0] or 0)

    def everything(self, scope: str, newest_turn: int) -> tuple[int, str]:
        """How many exchanges and imported messages `scope` has, and their ids as JSON."""
        count, ids = self._db.execute(
            "SELECT count(*), json_group_array(id) FROM records WHERE spoken_in = ?"
            " AND id NOT IN (SELECT record FROM turns WHERE turn > ?)",
            (scope, newest_turn),
        ).fetchone()
        return count, ids

    def matching(self, scope: str, words: str) -> list[tuple[str, str]]:
        """The record's id and the text of each message that holds all of `words`, oldest first."""
        return matching.holding_all(self._shelves(scope), words)

    def shelved(self, scope: str) -> Iterator[str]:
        """The record's id of each message that `matching` searches."""
        return (record for each in self._shelves(scope) for record in each.records())

    def recall(
        self,
        scope: str,
        text: str,
        now: datetime,
        characters: int,
        *,
        beside_thread: Collection[str] | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> tuple[Passage, ...]:
        """The messages most relevant to `text`, oldest first. `now` is in the owner's zone.

        Beside a thread, given as its records, nobody has asked for memories, so the bar is higher.
        """
        within = dates.between(since, until, now.tzinfo) if since or until else None
        if not (text or within) or not (said := Shelf.find(self._db, scope)):
            return ()
        if beside_thread is None:
            return recall.search(said, text, now, characters, within)
        return recall.unasked(said, text, now, characters, within, besides=list(beside_thread))

    def known_since(self, scope: str) -> datetime | None:
        firsts = [span.start for each in self._shelves(scope) if (span := each.span())]
        return datetime.fromtimestamp(min(firsts), UTC) if firsts else None

    def message(self, scope: str, chat: str, number: int) -> tuple[int, str] | None:
        """The place and the present text of a message."""
        return shelf.numbered(self._db, scope, chat, number)

    def thread(self, scope: str, chat: str, now: datetime) -> dict[str, PastTurn]:
        return turns.shown(self._db, scope, chat, now)

    def _shelves(self, scope: str) -> list[Shelf]:
        return [s for hidden in (False, True) if (s := Shelf.find(self._db, scope, hidden=hidden))]

    def _take_in(self, lines: Iterable[bytes], log: str) -> None:
        if log in notes.NOTEBOOKS:
            notes.add(self._db, lines, log)
            return
        for line in lines:
            with suppress(ValueError, OverflowError):  # written by hand, and accepted
                record = RECORD.validate_json(line)
                if sources.add(self._db, record, log):
                    self._add(record)
                    if record.id == own_id(line):
                        continue
            sources.note_irregular(self._db, log)

    def _add(self, record: Record) -> None:
        db, scope = self._db, record.scope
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

    def _remove(self, vault: Vault, records: Set[str], logs: list[str]) -> None:
        """Whatever the logs still hold under those ids is put back."""
        with self._db as db:
            gone, irregular = sources.remove(db, records, logs), sources.irregular(db)
            turns.remove(db, gone)
            shelf.remove(db, gone)
            for log in filter(is_conversation_log, logs):
                left = (x for x in vault.lines(log) if log in irregular or own_id(x) in gone)
                self._take_in(left, log)
            if any(log in notes.NOTEBOOKS for log in logs):
                notes.remove(db, records)
            for log in logs:
                sources.note_read(db, log, vault.seals.get(log))
        self._read = sources.read(db)

    def _is_mostly(self, records: Set[str]) -> bool:
        """Then reading what is left is quicker than taking them out."""
        return len(records) > _MANY and 2 * len(records) > sources.count(self._db)

    def _only_grew(self, vault: Vault, name: str) -> bool:
        read = self._read.get(name)
        return read is None or extended(read, vault.lines(name, read.size)) == vault.seals[name]

    def _use(self, db: sqlite3.Connection) -> None:
        self._db, self._read = db, sources.read(db)

    def _start_over(self) -> None:
        self._db.close()
        self._use(database.emptied(self._folder))


def _is_indexed(name: str) -> bool:
    return is_conversation_log(name) or name in notes.NOTEBOOKS
