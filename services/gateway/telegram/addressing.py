"""Who wrote a group's message, and to whom. It reads raw updates, which may not parse."""

import re
from typing import Any

from aiogram.types import MessageEntity, User

from services.gateway.events import COMMAND, Moved

Json = dict[str, Any]


def author(message: Json) -> int | None:
    """None for a bot. An anonymous admin or a channel is the chat that it speaks as."""
    if chat := message.get("sender_chat"):
        return int(chat["id"])
    user = message.get("from")
    return int(user["id"]) if user and not user.get("is_bot") else None


def replied_to(message: Json) -> Json:
    """Telegram presents every message in a topic as a reply to the one that opened it."""
    replied: Json = message.get("reply_to_message") or {}
    topic = message.get("is_topic_message") and message.get("message_thread_id")
    is_root = "forum_topic_created" in replied or replied.get("message_id") == topic
    return {} if is_root else replied


def move(message: Json) -> Moved | None:
    """Both the old chat and the new one report it."""
    if new := message.get("migrate_to_chat_id"):
        return Moved(message["chat"]["id"], new)
    if old := message.get("migrate_from_chat_id"):
        return Moved(old, message["chat"]["id"])
    return None


def command(me: User, message: Json) -> re.Match[str] | None:
    return COMMAND.fullmatch(without_mention(me, message.get("text", "")))


def is_for(me: User, message: Json) -> bool:
    if "forward_origin" in message:  # its mentions and commands were meant for another time
        return False
    name = (me.username or "").lower()
    if typed := command(me, message):
        return (typed["bot"] or name).lower() == name
    if replied_to(message).get("from", {}).get("id") == me.id:
        return True
    text = message.get("text") or message.get("caption") or ""
    for each in message.get("entities") or message.get("caption_entities") or ():
        entity = MessageEntity.model_validate(each)
        by_name = entity.type == "mention" and entity.extract_from(text).lower() == f"@{name}"
        if by_name or (entity.user and entity.user.id == me.id):
            return True
    return False


def without_mention(me: User, text: str) -> str:
    """So that what follows "@bot" can be a command, a ~ or plain small talk."""
    mention = rf"@{me.username}\b"
    return re.sub(rf"\A{mention}[,:]?\s+|\s{mention}\Z", "", text, flags=re.IGNORECASE) or text
