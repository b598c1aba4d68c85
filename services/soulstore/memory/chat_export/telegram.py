"""Reads Telegram Desktop's `result.json`, one message at a time."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import BinaryIO, Self

import ijson  # type: ignore[import-untyped]
from pydantic import BaseModel, Field, ValidationError, model_validator

MAX_MEGABYTES = 500
_FIRST_YEAR = 1970
_HOW = "in Telegram Desktop, open the chat and choose Export chat history, as JSON"


class Entity(BaseModel):
    text: str = ""
    href: str | None = None

    def __str__(self) -> str:
        return f"{self.text} ({self.href})" if self.href else self.text


class Poll(BaseModel):
    question: str = ""


class Entry(BaseModel, coerce_numbers_to_str=True):
    id: int
    type: str = "message"
    date: datetime | None = None  # in the exporting computer's zone
    date_unixtime: int | None = Field(None, ge=0, lt=2**33)
    name: str | None = Field(None, alias="from")  # None for a deleted account
    from_id: str | None = None
    text: str | list[str | Entity] | None = None
    forwarded_from: str | None = None
    photo: str | None = None
    file: str | None = None
    file_name: str | None = None
    media_type: str | None = None
    poll: Poll | None = None

    @model_validator(mode="after")
    def _is_dated(self) -> Self:
        self.at(UTC)
        return self

    def at(self, zone: tzinfo) -> datetime:
        """Old exports have no `date_unixtime`, and do not name their zone."""
        if self.date_unixtime is not None:
            return datetime.fromtimestamp(self.date_unixtime, UTC)
        if not self.date or self.date.year < _FIRST_YEAR:
            raise ValueError("it has no usable date")
        return self.date.replace(tzinfo=self.date.tzinfo or zone)

    def wording(self) -> str:
        """Empty for a service message, and for media that came without words."""
        text = self.text if isinstance(self.text, str) else "".join(map(str, self.text or ()))
        text = self.poll.question if self.poll else text.strip()
        is_document = self.file_name and not self.media_type
        if self.type == "service" or not (text or is_document):
            return ""
        return " ".join([*(f"[{note}]" for note in self._notes()), text]).strip()

    def _notes(self) -> Iterator[str]:
        if "forwarded_from" in self.model_fields_set:
            yield f"forwarded from {self.forwarded_from or 'a deleted account'}"
        if self.poll:
            yield "poll"
        elif self.photo:
            yield "photo"
        elif self.media_type:
            yield self.media_type.replace("_", " ")
        elif self.file or self.file_name:
            yield f"file {self.file_name or ''}".strip()


def chat_id(file: Path) -> str:
    """Also refuses what is not the export of one chat."""
    with _opened(file) as content:
        if file.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise ValueError(f"{file.name} is over {MAX_MEGABYTES} MB; export a shorter period")
        chat, has_messages = None, False
        for path, event, value in ijson.parse(content):
            if path in ("chats.list", "personal_information"):
                raise ValueError(f"{file.name} is a whole account, not one chat; {_HOW}")
            chat = value if path == "id" else chat
            has_messages |= (path, event) == ("messages", "start_array")
            if has_messages and chat is not None:
                return str(chat)
    raise ValueError(f"{file.name} lacks a chat's id or its messages; {_HOW}")


def entries(file: Path) -> Iterator[Entry]:
    with _opened(file) as content:
        for number, item in enumerate(ijson.items(content, "messages.item"), 1):
            try:
                yield Entry.model_validate(item)
            except ValidationError as error:
                first = error.errors()[0]
                where = ", ".join([f"entry {number} of its messages", *map(str, first["loc"][:1])])
                raise ValueError(f"{file.name}, {where}: {first['msg']}") from None


@contextmanager
def _opened(file: Path) -> Iterator[BinaryIO]:
    try:
        with file.open("rb") as content:
            if content.read(len(BOM_UTF8)) != BOM_UTF8:
                content.seek(0)
            yield content
    except OSError as error:
        raise ValueError(f"cannot read {file}: {error.strerror}") from None
    except (ijson.JSONError, UnicodeError):
        raise ValueError(f"{file.name} is not complete JSON in UTF-8; {_HOW}") from None
