"""Reads what one of Telegram's messages holds: words, files, and what it answers or passes on."""

from aiogram.types import (
    ExternalReplyInfo,
    Message,
    MessageOriginChannel,
    MessageOriginChat,
    MessageOriginHiddenUser,
    MessageOriginUnion,
)

from services.gateway.events import SPLIT_PASTE, Edited, SentUnsupported, Wrote
from services.gateway.telegram.enclosures import enclosure_of, one_line, unreadable_in
from shared.messages.base import Said, SentFile
from shared.tokens import clip_middle

_QUOTED_TOKENS, _OWN_ANSWER_TOKENS = 1200, 400


def event_of(
    message: Message, bot: int, *, edited: bool, more_follow: bool
) -> Wrote | Edited | SentUnsupported | None:
    """None for what asks for no answer, such as a pin."""
    words = _words(message)
    if edited:
        # A live location edits itself, and a recording's new caption would oust its transcript.
        holds_words = message.text or message.photo or message.document or message.video
        return Edited(_said(message, bot)) if holds_words else None
    if not words and (kind := unreadable_in(message)):
        return SentUnsupported(kind, message.media_group_id)
    if not words and not enclosure_of(message):
        return None
    in_parts = message.forward_origin or message.media_group_id or len(words) >= SPLIT_PASTE
    return Wrote(_said(message, bot), more_follow or bool(in_parts))


def _said(message: Message, bot: int) -> Said:
    text, files = _body(message)
    words, origin = _words(message), message.forward_origin
    if origin:
        # With no words of the person's own, a forward is never a command.
        text, words = f"[Forwarded from {_name(origin)}]\n{_quoted(text)}", ""
    elif message.sticker:
        words = message.sticker.emoji or ""
    context, quoted_files, quotes_others = _replied_to(message, bot)
    text = f"{context}\n{text}" if context else text
    return Said(
        id=message.message_id,
        text=text,
        own=None if words == text else words,
        files=quoted_files + files,
        forwarded=bool(origin or message.via_bot) or quotes_others,
    )


def _replied_to(message: Message, bot: int) -> tuple[str, tuple[SentFile, ...], bool]:
    """A mark with the quoted words, the quoted file, and whether they are someone else's."""
    replied, most = message.reply_to_message, _QUOTED_TOKENS
    target = replied or message.external_reply
    text, files = _body(target) if target else ("", ())
    if message.quote:
        text = " ".join([*(file.label for file in files), message.quote.text])
    # In a topic, every message is a reply to the one that opened it.
    opening = message.message_thread_id if message.is_topic_message else None
    if not text or (replied and replied.message_id == opening):
        return "", (), False
    origin = replied.forward_origin if replied else getattr(target, "origin", None)
    author = replied.from_user if replied else None
    if origin:
        whose, others = f"a message from {_name(origin)}", True
    elif author and author.id == bot:
        whose, others, most = "your message", False, _OWN_ANSWER_TOKENS
    elif author and message.from_user and author.id == message.from_user.id:
        whose, others = "their own message", False
    else:
        whose, others = f"a message from {one_line(author.full_name if author else '?')}", True
    verb = "Quoting" if message.quote else "Replying to"
    return f"[{verb} {whose}]\n{_quoted(clip_middle(text, most))}\n", files, others


def _body(message: Message | ExternalReplyInfo) -> tuple[str, tuple[SentFile, ...]]:
    words = _words(message) if isinstance(message, Message) else ""
    enclosed = enclosure_of(message)
    if isinstance(enclosed, SentFile):
        return f"{enclosed.label} {words}".strip(), (enclosed,)
    return f"{enclosed} {words}".strip() if enclosed else words, ()


def _words(message: Message) -> str:
    """With the targets of its links."""
    entities = message.entities or message.caption_entities or ()
    links = [f"<{entity.url}>" for entity in entities if entity.url]
    return "\n".join([message.text or message.caption or "", *links])


def _quoted(text: str) -> str:
    """Every line is marked, so that none can pass for the person's own."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def _name(origin: MessageOriginUnion) -> str:
    match origin:
        case MessageOriginHiddenUser():
            return one_line(origin.sender_user_name)
        case MessageOriginChat():
            return one_line(origin.sender_chat.full_name)
        case MessageOriginChannel():
            return f"the channel {one_line(origin.chat.full_name)}"
    return one_line(origin.sender_user.full_name)
