"""The index's record of each conversation's current thread."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from services.soulstore.memory import thread
from services.soulstore.memory.records import ExchangeRecord
from shared.messages.base import GROUP_SCOPE, signed
from shared.messages.soul import PastTurn
from shared.tokens import CACHE_LIFE, TOKENS_AROUND_A_TURN, clip_middle, estimate_tokens


def add(db: sqlite3.Connection, record: ExchangeRecord) -> None:
    where, at = (record.scope, record.chat), record.at.timestamp()
    first_turn, start, floor = _position(db, *where, record.at)
    sides = "\n\n".join(words.text for words in record.said), record.reply
    tokens = sum(min(estimate_tokens(side), thread.MESSAGE_TOKENS) for side in sides)
    stop = start + tokens + TOKENS_AROUND_A_TURN
    handling = record.handling and record.handling.model_dump_json()
    how = bool(record.said), record.tier, handling
    turn = db.execute(
        "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (record.id, *where, at, record.outcome, start, stop, *how),
    ).lastrowid
    db.execute(
        "REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?)",
        (*where, first_turn or turn, stop, floor, at),
    )


def remove(db: sqlite3.Connection, records: Iterable[str]) -> None:
    listed = json.dumps(list(records))
    db.execute("DELETE FROM turns WHERE record IN (SELECT value FROM json_each(?))", [listed])


def end_thread(db: sqlite3.Connection, scope: str, chat: str) -> None:
    db.execute("DELETE FROM threads WHERE scope = ? AND chat = ?", (scope, chat))


def shown(db: sqlite3.Connection, scope: str, chat: str, now: datetime) -> dict[str, PastTurn]:
    """By their records' ids, oldest first."""
    turns = list(_newest_first(db, scope, chat, now))[::-1]
    messages = defaultdict(list)
    for record, speaker, text in db.execute(
        "SELECT record, speaker, text FROM messages"
        " WHERE record IN (SELECT value FROM json_each(?))"
        " AND (speaker IS NULL OR number IS NOT NULL) ORDER BY place",
        [json.dumps([record for record, _, _ in turns])],
    ):
        messages[record].append((speaker, text))
    return {record: _turn(scope, at, outcome, messages[record]) for record, at, outcome in turns}


def _turn(scope: str, at: float, outcome: str, messages: list[tuple[str, str]]) -> PastTurn:
    said = "\n\n".join([text for speaker, text in messages if speaker is not None])
    if said and scope.startswith(GROUP_SCOPE):
        said = signed(messages[0][0], said)
    reply = "".join([text for speaker, text in messages if speaker is None])
    return PastTurn(
        at=datetime.fromtimestamp(at, UTC),
        said=clip_middle(said, thread.MESSAGE_TOKENS),
        reply=clip_middle(reply, thread.MESSAGE_TOKENS),
        finished=outcome == "answered",
    )


def _newest_first(
    db: sqlite3.Connection, scope: str, chat: str, now: datetime
) -> Iterator[tuple[str, float, str]]:
    first_turn, length, floor = _position(db, scope, chat, now)
    earliest = thread.earliest_start(length)
    rows = db.execute(
        # A refused message would get every later one refused too.
        "SELECT record, at, outcome, start, stop FROM turns"
        " WHERE scope = ? AND chat = ? AND turn >= ? AND outcome != 'refused'"
        " ORDER BY turn DESC",
        (scope, chat, first_turn or 2**62),
    )
    for newer, (record, at, outcome, start, stop) in enumerate(rows):
        if newer and (start < earliest or stop <= floor):
            return
        yield record, at, outcome


def _position(
    db: sqlite3.Connection, scope: str, chat: str, now: datetime
) -> tuple[int | None, int, int]:
    first_turn, length, floor, last_at = db.execute(
        "SELECT first_turn, length, floor, last_at FROM threads WHERE scope = ? AND chat = ?",
        (scope, chat),
    ).fetchone() or (None, 0, 0, 0)
    pause = timedelta(seconds=now.timestamp() - last_at)
    if first_turn and pause > CACHE_LIFE:  # the cache is cold, so less is cheaper
        (stale,) = db.execute(
            "SELECT stop FROM turns WHERE scope = ? AND chat = ? AND turn >= ? AND at < ?"
            " ORDER BY turn DESC LIMIT 1",
            (scope, chat, first_turn, (now - thread.RECENT).timestamp()),
        ).fetchone() or (0,)
        floor = thread.floor_after_pause(floor, length, stale, pause)
    return first_turn, length, floor
