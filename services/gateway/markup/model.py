"""Formatted text, before and after it is cut into messages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entity:
    """Telegram's MessageEntity. Offset and length count UTF-16 units."""

    type: str
    offset: int
    length: int
    url: str | None = None
    language: str | None = None


@dataclass(frozen=True)
class Part:
    """One message, within all of Telegram's limits."""

    text: str
    entities: tuple[Entity, ...]


@dataclass(frozen=True)
class Span:
    """A formatted stretch of the whole answer. Start and end are Python string indexes."""

    type: str
    start: int
    end: int
    url: str | None = None
    language: str | None = None
