"""What a message holds beside its words: a file to fetch later, or a line that says it all."""

import re
from collections.abc import Sequence

from aiogram.types import Audio, Document, ExternalReplyInfo, Location, Message, PhotoSize, Voice

from shared.messages.base import FileKind, SentFile

_SHARP_ENOUGH = 1280  # pixels on the long side; a larger size costs more and shows little more
_NAME_CHARACTERS = 100
_UNREADABLE = {
    "animation": "GIFs",
    "checklist": "checklists",
    "game": "games",
    "paid_media": "paid media",
    "rich_message": "rich messages",
    "story": "stories",
    "video": "videos",
    "video_note": "video messages",
}

Holder = Message | ExternalReplyInfo


def unreadable_in(message: Holder) -> str | None:
    """In the plural, as in "I can't read videos"."""
    return next(
        (name for field, name in _UNREADABLE.items() if getattr(message, field, None)), None
    )


def enclosure_of(message: Holder) -> SentFile | str | None:
    if kind := unreadable_in(message):  # first, since a GIF is a document too
        return f"[Left out: you cannot see {kind}]"
    return _file(message) or _description(message)


def one_line(name: str) -> str:
    """A name that someone chose, made unable to leave the brackets that it is put in."""
    plain = " ".join(re.sub(r"[\x00-\x1f]", " ", name).split())
    return plain.replace("[", "(").replace("]", ")")[-_NAME_CHARACTERS:]


def _file(message: Holder) -> SentFile | None:
    if sizes := message.photo or (message.live_photo and message.live_photo.photo):
        return _sent("photo", _best(sizes), f"photo-{message.message_id or 0}.jpg")
    if voice := message.voice:
        return _sent("voice", voice, f"voice.{_extension(voice)}")
    if audio := message.audio:
        return _sent("audio", audio, audio.file_name or f"audio.{_extension(audio)}")
    if document := message.document:
        return _sent("file", document, document.file_name or "")
    return None


def _sent(kind: FileKind, file: PhotoSize | Document | Voice | Audio, name: str) -> SentFile:
    return SentFile(
        id=file.file_id,
        kind=kind,
        name=one_line(name) or "file",
        size=file.file_size,
        seconds=file.duration if isinstance(file, Voice | Audio) else 0,
    )


def _best(sizes: Sequence[PhotoSize]) -> PhotoSize:
    ranked = sorted(sizes, key=lambda size: size.width * size.height)
    return next((s for s in ranked if max(s.width, s.height) >= _SHARP_ENOUGH), ranked[-1])


def _extension(recording: Voice | Audio) -> str:
    """Transcribers tell the format by it."""
    return {"audio/mpeg": "mp3", "audio/mp4": "m4a"}.get(recording.mime_type or "", "ogg")


def _description(message: Holder) -> str | None:
    if sticker := message.sticker:
        return f"[Sticker {sticker.emoji}]" if sticker.emoji else "[Sticker]"
    if venue := message.venue:
        return f"[Place: {one_line(venue.title)}, {one_line(venue.address)}, {_at(venue.location)}]"
    if place := message.location:
        return (
            f"[{'Live location, as first sent' if place.live_period else 'Location'}: {_at(place)}]"
        )
    if contact := message.contact:
        name = one_line(f"{contact.first_name} {contact.last_name or ''}")
        return f"[Contact: {name}, {one_line(contact.phone_number)}]"
    if poll := message.poll:
        options = "; ".join(one_line(option.text) for option in poll.options)
        return f"[Poll: {' '.join(poll.question.split())} Options: {options}]"
    return f"[Dice {message.dice.emoji}: {message.dice.value}]" if message.dice else None


def _at(place: Location) -> str:
    return f"latitude {place.latitude:.5f}, longitude {place.longitude:.5f}"
