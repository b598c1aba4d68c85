"""Takes the owner's 👍 or 👎 from a message to the exchange that it belongs to."""

from collections.abc import Iterable
from datetime import timedelta

from services.gateway.events import Reacted
from shared.bus import Bus, Delivery, Transaction
from shared.messages.base import Chat, Exchange
from shared.messages.reflection import React, Reaction
from shared.streams import SOUL_COMMANDS

_REMEMBERED = timedelta(days=14)
_VERDICTS: dict[str, Reaction] = {"👎": "disliked", "👍": "liked"}


def remember(exchange: Exchange, messages: Iterable[object], transaction: Transaction) -> None:
    """`messages` are what its sends returned: in Telegram, their ids."""
    if exchange.said and exchange.person.is_owner and exchange.chat.is_private:
        for message in messages:
            if isinstance(message, int):
                transaction.redis.set(_key(exchange.chat, message), exchange.id, ex=_REMEMBERED)


async def pass_on(bus: Bus, chat: Chat, reacted: Reacted, delivery: Delivery) -> None:
    if isinstance(stored := await bus.redis.get(_key(chat, reacted.message)), bytes):
        verdicts = (verdict for emoji, verdict in _VERDICTS.items() if emoji in reacted.emoji)
        reaction = React(exchange=stored.decode(), verdict=next(verdicts, "withdrawn"))
        async with delivery.transaction() as transaction:
            transaction.publish(SOUL_COMMANDS, reaction)


def _key(chat: Chat, message: int) -> str:
    return f"gateway:answer:{chat.id}:{message}"  # a reaction does not name its topic
