"""Records what was said."""

import re

from services.soulstore.documents import as_line
from services.soulstore.memory import records
from services.soulstore.soul import Soul
from shared.messages.base import Handling, Said
from shared.messages.soul import (
    CorrectMessage,
    RecordExchange,
    StartThread,
)

Recording = RecordExchange | CorrectMessage | StartThread
_LIVE_LOG = re.compile(rf"{records.FOLDER}/\d{{4}}-\d\d\.jsonl")


def record(soul: Soul, command: Recording) -> None:
    soul.index.catch_up(soul.vault)  # an earlier try may have reached the log only
    entry = _as_record(soul, command)
    if entry and not soul.index.has(entry.id):
        # Never an earlier file, whatever the clock does: the files' order is the records' order.
        months = [name for name in soul.vault.seals if _LIVE_LOG.fullmatch(name)]
        log = max([f"{records.FOLDER}/{soul.clock.now():%Y-%m}.jsonl", *months])
        soul.write(entry.type, "gateway", append={log: as_line(entry)})


def _as_record(soul: Soul, command: Recording) -> records.Record | None:
    if isinstance(command, RecordExchange):
        exchange = command.exchange
        return records.ExchangeRecord(
            id=exchange.id,
            at=exchange.at,
            scope=exchange.chat.scope(exchange.person),
            chat=exchange.chat.key,
            speaker=exchange.person.name if exchange.chat.is_private else exchange.person.label,
            said=list(map(_words, exchange.said)),
            reply=exchange.reply,
            outcome=exchange.outcome,
            tier=exchange.tier,
            handling=None if exchange.handling == Handling() else exchange.handling,
        )
    scope, chat, now = command.chat.scope(command.person), command.chat.key, soul.clock.now()
    if isinstance(command, StartThread):
        return records.ThreadRecord(id=command.id, at=now, scope=scope, chat=chat)
    original = soul.index.message(scope, chat, command.said.id)
    if not original or original[1] == command.said.text:
        return None
    said = _words(command.said)
    return records.CorrectionRecord(id=command.id, at=now, scope=scope, chat=chat, said=said)


def _words(said: Said) -> records.Words:
    return records.Words(id=said.id, text=said.text, own=said.own)
