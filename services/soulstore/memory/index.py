"""A SQLite index of the conversations. It is derived from the logs, and may be deleted."""

import shutil
import sqlite3
import zlib
from collections.abc import Set
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from services.soulstore.memory import thread
from services.soulstore.memory.records import (
    FOLDER,
    RECORD,
    CorrectionRecord,
    ExchangeRecord,
    Record,
    ThreadRecord,
)
from services.soulstore.vault.seals import EMPTY_LOG, Seal, extended
from services.soulstore.vault.vault import Vault
from shared.messages.soul import Passage, PastTurn
from shared.tokens import clip_middle, estimate_tokens

_SCHEMA = (Path(__file__).parent / "schema.sql").read_text()
_VERSION = zlib.crc32(_SCHEMA.encode()) >> 1
_TOKENS_AROUND_A_TURN = 8


class Index:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._open()
        except sqlite3.DatabaseError:
            self._start_over()

    def close(self) -> None:
        self._db.close()

    def catch_up(self, vault: Vault) -> None:
        """Read what the logs have gained. If one was rewritten, read everything again."""
        logs = {name: seal for name, seal in vault.seals.items() if name.startswith(f"{FOLDER}/")}
        behind = [n for n in sorted(logs) if self._read.get(n) != logs[n] and vault.has_verified(n)]
        if self._read.keys() - logs or not all(self._only_grew(vault, name) for name in behind):
            self._start_over()
            self.catch_up(vault)
            return
        for name in behind:
            with self._db:
                for line in vault.lines(name, self._read.get(name, EMPTY_LOG).size):
                    with suppress(ValueError):  # a line that the owner wrote and accepted
                        self._add(RECORD.validate_json(line))
                place = name, logs[name].size, logs[name].hash
                self._db.execute("REPLACE INTO sources VALUES (?, ?, ?)", place)
            self._read[name] = logs[name]

    def has(self, record: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM records WHERE id = ?", [record]).fetchone())

    def count(self, scope: str) -> int:
        return len(self.everything(scope))

    def everything(self, scope: str) -> list[str]:
        """The id of every exchange and imported message in `scope`."""
        rows = self._db.execute("SELECT record FROM turns WHERE scope = ?", [scope])
        return [record for (record,) in rows]

    def matching(self, scope: str, words: str) -> list[Passage]:
        """Every message that holds all of `words`, oldest first."""
        return []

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
        """The messages most relevant to `text`, oldest first. `now` is in the owner's zone."""
        return ()

    def erase(self, vault: Vault, records: Set[str]) -> None:
        """Follow the logs, from which exactly `records` were taken, and keep no byte of them."""
        self.catch_up(vault)

    def known_since(self, scope: str) -> datetime | None:
        (first,) = self._db.execute("SELECT min(at) FROM turns WHERE scope = ?", [scope]).fetchone()
        return None if first is None else datetime.fromtimestamp(first, UTC)

    def message(self, scope: str, chat: str, number: int) -> tuple[int, str] | None:
        """The row and the present text of a message."""
        found: tuple[int, str] | None = self._db.execute(
            "SELECT messages.rowid, text FROM messages CROSS JOIN turns USING (turn)"
            " WHERE messages.chat = ? AND id = ? AND scope = ? ORDER BY messages.rowid DESC",
            (chat, number, scope),
        ).fetchone()
        return found

    def thread(self, scope: str, chat: str, now: datetime) -> tuple[PastTurn, ...]:
        first_turn, length, floor = self._position(scope, chat, now)
        earliest, shown = thread.earliest_start(length), list[PastTurn]()
        for turn, at, reply, outcome, start, stop in self._db.execute(
            # A refused message would get every later one refused too.
            "SELECT turn, at, reply, outcome, start, stop FROM turns"
            " WHERE scope = ? AND chat = ? AND turn >= ? AND outcome != 'refused'"
            " ORDER BY turn DESC",
            (scope, chat, first_turn or 2**62),
        ):
            if shown and (start < earliest or stop <= floor):
                break
            said = self._db.execute("SELECT text FROM messages WHERE turn = ?", [turn])
            shown.append(
                PastTurn(
                    at=datetime.fromtimestamp(at, UTC),
                    said=clip_middle("\n\n".join(text for (text,) in said), thread.MESSAGE_TOKENS),
                    reply=clip_middle(reply, thread.MESSAGE_TOKENS),
                    finished=outcome == "answered",
                )
            )
        return tuple(reversed(shown))

    def _position(self, scope: str, chat: str, now: datetime) -> tuple[int | None, int, int]:
        first_turn, length, floor, last_at = self._db.execute(
            "SELECT first_turn, length, floor, last_at FROM threads WHERE scope = ? AND chat = ?",
            (scope, chat),
        ).fetchone() or (None, 0, 0, 0)
        silence = timedelta(seconds=now.timestamp() - last_at)
        return first_turn, length, thread.floor_after(floor, length, silence)

    def _add(self, record: Record) -> None:
        if not self._db.execute("INSERT OR IGNORE INTO records VALUES (?)", [record.id]).rowcount:
            return
        where = record.scope, record.chat
        match record:
            case ExchangeRecord():
                self._add_exchange(record)
            case ThreadRecord():
                self._db.execute("DELETE FROM threads WHERE scope = ? AND chat = ?", where)
            case CorrectionRecord(said=said) if found := self.message(*where, said.id):
                change = said.text, found[0]
                self._db.execute("UPDATE messages SET text = ? WHERE rowid = ?", change)

    def _add_exchange(self, record: ExchangeRecord) -> None:
        where, at = (record.scope, record.chat), record.at.timestamp()
        first_turn, start, floor = self._position(*where, record.at)
        sides = "\n\n".join(words.text for words in record.said), record.reply
        tokens = sum(min(estimate_tokens(side), thread.MESSAGE_TOKENS) for side in sides)
        stop = start + tokens + _TOKENS_AROUND_A_TURN
        turn = self._db.execute(
            "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (record.id, *where, at, record.speaker, record.reply, record.outcome, start, stop),
        ).lastrowid
        self._db.executemany(
            "INSERT INTO messages VALUES (?, ?, ?, ?)",
            [(turn, record.chat, words.id, words.text) for words in record.said],
        )
        self._db.execute(
            "REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?)",
            (*where, first_turn or turn, stop, floor, at),
        )

    def _only_grew(self, vault: Vault, name: str) -> bool:
        read = self._read.get(name)
        return read is None or extended(read, vault.lines(name, read.size)) == vault.seals[name]

    def _open(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._db = sqlite3.connect(self._folder / "memory.sqlite", check_same_thread=False)
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version != _VERSION:  # on an index of another version this raises, as it should
            self._db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_VERSION}; COMMIT;")
        sources = self._db.execute("SELECT name, size, hash FROM sources")
        self._read = {name: Seal(size=size, hash=digest) for name, size, digest in sources}

    def _start_over(self) -> None:
        self._db.close()
        shutil.rmtree(self._folder)
        self._open()
