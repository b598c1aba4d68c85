"""Reads Telegram's updates as events."""

import json
from typing import Any

from aiogram.types import Message, ReactionTypeEmoji, Update, User

from services.gateway.events import Event, Pressed, PressedStop, Reacted, Sender
from services.gateway.telegram import addressing, contents
from services.gateway.telegram.api import Bot
from shared.messages.base import Chat

KINDS = [
    "message", "edited_message", "callback_query", "stopped_message_generation", "message_reaction",
]  # fmt: skip


def chat_of(update: dict[str, Any]) -> Chat | None:
    """The chat of an update that may not parse. Channels are not served."""
    try:
        body = next(update[kind] for kind in KINDS if kind in update)
        place = body.get("message", body)
        if place["chat"]["type"] not in ("private", "group", "supergroup"):
            return None
        # A plain reply thread has a thread id too, and Telegram refuses to send to that.
        in_topic = place.get("is_topic_message") or "draft_id" in place
        topic = place.get("message_thread_id") if in_topic else None
        return Chat(id=place["chat"]["id"], topic=topic) if place["chat"]["id"] else None
    except (StopIteration, LookupError, AttributeError, TypeError, ValueError):
        return None


def stored_form(update: dict[str, Any]) -> str:
    """Without the text above a pressed button, which may be the very thing to /forget."""
    match update:
        case {"callback_query": {"message": dict(message)} as query}:
            bare = {key: message.get(key) for key in ("message_id", "date", "chat")}
            update = update | {"callback_query": {**query, "message": bare}}
    return json.dumps(update)


async def read(
    update: Update, chat: Chat, more_follow: bool, bot: Bot
) -> tuple[Sender, Event] | None:
    if query := update.callback_query:
        sender = Sender(query.from_user.id, query.from_user.first_name, chat)
        return sender, Pressed(query.data or "")
    if stopped := update.stopped_message_generation:
        return Sender(chat.id, stopped.chat.first_name or "", chat), PressedStop(stopped.draft_id)
    if (reaction := update.message_reaction) and (user := reaction.user):
        emoji = tuple(e.emoji for e in reaction.new_reaction if isinstance(e, ReactionTypeEmoji))
        return Sender(user.id, user.first_name, chat), Reacted(reaction.message_id, emoji)
    message = update.message or update.edited_message
    if not message or not message.from_user:
        return None
    user = message.from_user
    sender = Sender(user.id, user.first_name, chat, language=user.language_code or "")
    if not chat.is_private:
        raw = message.model_dump(by_alias=True, exclude_unset=True)
        if move := addressing.move(raw):
            return sender, move
        name = (message.sender_chat or message.from_user).full_name
        replied_to = addressing.author(addressing.replied_to(raw))
        sender = Sender(addressing.author(raw), name, chat, message.chat.title or "", replied_to)
        message = _without_mention(message, await bot.as_user())
    event = contents.event_of(message, bot.id, edited=not update.message, more_follow=more_follow)
    return (sender, event) if event else None


def _without_mention(message: Message, me: User) -> Message:
    words = {"text": message.text, "caption": message.caption}
    bare = {field: addressing.without_mention(me, text) for field, text in words.items() if text}
    return message.model_copy(update=bare)
