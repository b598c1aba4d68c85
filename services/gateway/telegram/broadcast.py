"""Posts to the owner's Telegram channel."""

from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError

from services.gateway.channel import Undeliverable
from services.gateway.publishing.places import MaybePublished, NotPublished, Send
from services.gateway.telegram.api import CALL_FAILED
from services.gateway.telegram.channel import TelegramChannel
from shared.bus import TryLater
from shared.messages.base import Chat
from shared.messages.chat import Outgoing

_REFUSED = (
    "Telegram won't let me post to {name} ({why}). Check METABOT_CHANNEL, and make me an "
    "administrator of that channel with the right to post."
)


async def open_channel(bot: Bot, telegram: TelegramChannel, name: str) -> Send:
    try:
        chat = Chat(id=(await bot.get_chat(name)).id)
    except (TelegramBadRequest, TelegramForbiddenError) as refusal:
        raise NotPublished(_REFUSED.format(name=name, why=refusal.message)) from None
    except CALL_FAILED:
        raise NotPublished("I can't reach Telegram just now.") from None

    async def post(_title: str, text: str) -> str:
        """Never tried again: the outbox would rather repeat a message than lose it."""
        sends = await telegram.prepare(Outgoing(chat=chat, text=text, markdown=True))
        for send in sends:
            try:
                await send()
            except Undeliverable as refusal:
                if send is sends[0]:
                    raise NotPublished(_REFUSED.format(name=name, why=refusal)) from None
                raise MaybePublished from None
            except TryLater:
                raise MaybePublished from None
        return f"the channel {name}"

    return post
