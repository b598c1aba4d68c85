"""What gateway puts in its dead letters, and which letters hold a message that it can act on."""

import json
from collections.abc import Iterator
from typing import Any

from shared.bus import Transaction
from shared.dead_letters import Letter
from shared.messages.base import Chat, InChat, Person, Said
from shared.messages.chat import Outgoing, TelegramUpdate
from shared.messages.soul import CorrectMessage, RecordExchange
from shared.streams import OUTBOX, SOUL_COMMANDS, TURNS, UPDATES, Service, Stream

LARGEST_OF_A_GUEST = 32_000  # bytes, so that a thousand fit in Redis


class FailedTurn(InChat):
    ticket: str
    person: Person
    said: tuple[Said, ...]


Content = TelegramUpdate | FailedTurn | Outgoing | RecordExchange | CorrectMessage

# Only gateway adds to these streams, so the words in them are its own.
_CONTENTS: tuple[tuple[Service, Stream, type[Content]], ...] = (
    (Service.GATEWAY, UPDATES, TelegramUpdate),
    (Service.GATEWAY, TURNS, FailedTurn),
    (Service.GATEWAY, OUTBOX, Outgoing),
    (Service.SOULSTORE, SOUL_COMMANDS, RecordExchange),
    (Service.SOULSTORE, SOUL_COMMANDS, CorrectMessage),
)


def keep(transaction: Transaction, message: FailedTurn | Outgoing, reason: str) -> None:
    body, person = message.model_dump_json().encode(), person_of(message)
    if len(body) > LARGEST_OF_A_GUEST and not (person and person.is_owner):
        body = b""
    stream = TURNS if isinstance(message, FailedTurn) else OUTBOX
    transaction.bury(stream, type(message).__name__, body, reason)


def content_of(letter: Letter) -> Content | None:
    for service, stream, kind in _CONTENTS:
        if (letter.service, letter.stream, letter.kind) == (service, stream.name, kind.__name__):
            try:
                return kind.model_validate_json(letter.body)
            except ValueError:
                break
    return None


def chat_of(content: Content) -> Chat:
    return content.exchange.chat if isinstance(content, RecordExchange) else content.chat


def person_of(content: Content) -> Person | None:
    match content:
        case FailedTurn() | CorrectMessage():
            return content.person
        case RecordExchange(exchange=exchange) | Outgoing(record=exchange) if exchange:
            return exchange.person
    return None


def holds(content: Content, words: str) -> bool:
    is_update = isinstance(content, TelegramUpdate)
    fields = content.model_dump()
    text = " ".join(_texts(json.loads(fields["json_text"]) if is_update else fields)).casefold()
    return all(word in text for word in words.casefold().split())


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            is_text = name in ("text", "caption", "reply") and isinstance(each, str)
            yield from [each] if is_text else _texts(each)
