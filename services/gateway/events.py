"""What a person did, whichever channel it came through."""

from dataclasses import dataclass

from shared.messages.base import Chat, Said


@dataclass(frozen=True)
class Sender:
    user: int | None  # None at the terminal, where it can only be the owner
    name: str
    chat: Chat


@dataclass(frozen=True)
class Wrote:
    said: Said
    more_expected: bool = False  # the rest of a long paste or of a forward is on its way


@dataclass(frozen=True)
class Edited:
    said: Said


@dataclass(frozen=True)
class Pressed:
    action: str


@dataclass(frozen=True)
class PressedStop:
    draft: int


@dataclass(frozen=True)
class SentUnsupported:
    kind: str  # plural, as in "I can't read photos"
    album: str | None = None


Event = Wrote | Edited | Pressed | PressedStop | SentUnsupported
