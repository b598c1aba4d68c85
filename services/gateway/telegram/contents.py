"""Reads what one of Telegram's messages holds."""

from aiogram.types import Message

from services.gateway.events import Edited, SentUnsupported, Wrote
from shared.messages.base import Said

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


def event_of(
    message: Message, *, edited: bool, more_follow: bool
) -> Wrote | Edited | SentUnsupported | None:
    """None for a service message, such as a pin, which asks for no answer."""
    if message.text:
        forwarded = message.forward_origin is not None
        said = Said(
            id=message.message_id, text=_full_text(message, message.text), forwarded=forwarded
        )
        if edited:
            return Edited(said)
        return Wrote(said, more_follow or forwarded or len(message.text) >= _SPLIT_PASTE)
    kind = None if edited else _UNSUPPORTED.get(message.content_type)
    return SentUnsupported(kind, message.media_group_id) if kind else None


def _full_text(message: Message, text: str) -> str:
    """With the targets of its links. The mark on a forward also keeps it from being a command."""
    links = [f"<{entity.url}>" for entity in message.entities or () if entity.url]
    mark = "[Forwarded message]\n" if message.forward_origin else ""
    return mark + "\n".join([text, *links])
