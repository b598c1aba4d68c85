"""What a person did, whichever channel it came through."""

import re
from dataclasses import dataclass

from shared.messages.base import Chat, Said

COMMAND = re.compile(r"/(?P<name>[A-Za-z0-9_]{1,32})(?:@(?P<bot>\w+))?(?:\s+(?P<rest>.*))?", re.S)
SPLIT_PASTE = 3500  # clients cut a long paste at a line end somewhere below 4,096 characters
ALLOW = "allow"  # the one command that is heard in a group that is not allowed yet


@dataclass(frozen=True)
class Sender:
    user: int | None  # None at the terminal, where it can only be the owner
    name: str
    chat: Chat
    title: str = ""  # of the group
    replied_to: int | None = None  # the member of the group whose message they answer
    language: str = ""  # of their Telegram app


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
class Reacted:
    message: int
    emoji: tuple[str, ...]  # all of theirs that stand on it now


@dataclass(frozen=True)
class SentUnsupported:
    kind: str  # plural, as in "I can't read photos"
    album: str | None = None


@dataclass(frozen=True)
class Moved:
    """A group became a supergroup, with another id."""

    old: int
    new: int


Event = Moved | Wrote | Edited | Pressed | PressedStop | Reacted | SentUnsupported
