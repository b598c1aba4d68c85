"""Reads Telegram's updates as events."""

import json
from typing import Any

from aiogram.types import Message, Update

from services.gateway.events import (
    Edited,
    Event,
    Pressed,
    PressedStop,
    Sender,
    SentUnsupported,
    Wrote,
)
from shared.messages.base import Chat, Said

KINDS = ["message", "edited_message", "callback_query", "stopped_message_generation"]

_SPLIT_PASTE = 3500  # clients cut a long paste at a line end somewhere below 4,096 characters
_UNSUPPORTED = {
    "animation": "GIFs",
    "audio": "audio files",
    "checklist": "checklists",
    "contact": "contacts",
    "dice": "dice",
    "document": "files",
    "game": "games",
    "live_photo": "photos",
    "location": "locations",
    "paid_media": "paid media",
    "photo": "photos",
    "poll": "polls",
    "rich_message": "rich messages",
    "sticker": "stickers",
    "story": "stories",
    "venue": "locations",
    "video": "videos",
    "video_note": "video messages",
    "voice": "voice messages",
}


def chat_of(update: dict[str, Any]) -> Chat | None:
    """The private chat of an update that may not parse. Groups are not served."""
    try:
        body = next(update[kind] for kind in KINDS if kind in update)
        place = body.get("message", body)
        if place["chat"]["type"] != "private":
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


def read(update: Update, chat: Chat, more_follow: bool) -> tuple[Sender, Event] | None:
    if query := update.callback_query:
        sender = Sender(query.from_user.id, query.from_user.first_name, chat)
        return sender, Pressed(query.data or "")
    if stopped := update.stopped_message_generation:
        return Sender(chat.id, stopped.chat.first_name or "", chat), PressedStop(stopped.draft_id)
    message = update.message or update.edited_message
    if not message or not message.from_user:
        return None
    sender = Sender(message.from_user.id, message.from_user.first_name, chat)
    if message.text:
        forwarded = message.forward_origin is not None
        said = Said(
            id=message.message_id, text=_full_text(message, message.text), forwarded=forwarded
        )
        if update.edited_message:
            return sender, Edited(said)
        more = more_follow or forwarded or len(message.text) >= _SPLIT_PASTE
        return sender, Wrote(said, more)
    # What is left is a service message, such as a pin, which asks for no answer.
    kind = _UNSUPPORTED.get(message.content_type) if update.message else None
    return (sender, SentUnsupported(kind, message.media_group_id)) if kind else None


def _full_text(message: Message, text: str) -> str:
    """With the targets of its links. The mark on a forward also keeps it from being a command."""
    links = [f"<{entity.url}>" for entity in message.entities or () if entity.url]
    mark = "[Forwarded message]\n" if message.forward_origin else ""
    return mark + "\n".join([text, *links])
