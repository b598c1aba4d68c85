"""Takes stored updates to reception."""

import json

from aiogram.types import Update

from services.gateway.access import Access
from services.gateway.reception import Reception
from services.gateway.telegram import updates
from services.gateway.telegram.api import CALL_FAILED, Bot
from services.gateway.telegram.channel import TelegramChannel
from services.gateway.telegram.menu import Menu
from shared.bus import Delivery, Transaction, TryLater
from shared.messages.chat import Outgoing, TelegramUpdate
from shared.streams import OUTBOX


class Inbox:
    def __init__(
        self, reception: Reception, access: Access, channel: TelegramChannel, menu: Menu, bot: Bot
    ) -> None:
        self._bot = bot
        self._reception, self._access, self._channel, self._menu = reception, access, channel, menu

    async def on_update(self, stored: TelegramUpdate, delivery: Delivery) -> None:
        try:
            update = Update.model_validate(json.loads(stored.json_text))
        except ValueError:
            if await self._access.person(stored.chat.id) or await self._access.serves(
                stored.chat.id
            ):
                raise
            return  # a stranger's is not worth keeping, or an apology
        try:
            happened = await updates.read(update, stored.chat, stored.more_follow, self._bot)
        except CALL_FAILED:
            raise TryLater from None
        if happened:
            refusal = await self._reception.receive(*happened, delivery)
            if update.callback_query:
                await self._channel.acknowledge(update.callback_query, refusal)
            if self._access.last_known_owner == stored.chat.id:
                self._menu.show_to(stored.chat.id)

    def apologise(self, stored: TelegramUpdate, transaction: Transaction) -> None:
        text = "I couldn't handle that message, so I set it aside. Please send it another way."
        transaction.publish(OUTBOX, Outgoing(chat=stored.chat, text=text))
