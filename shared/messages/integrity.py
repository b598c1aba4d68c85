"""Who the bot is, and the proof that nothing else has touched it. All are the owner's alone."""

from datetime import datetime

from shared.messages.base import Button, Message, Text, Value
from shared.messages.soul import Character, SoulCommand, SoulQuery

# The verbs of the buttons that soulstore asks for.
ACCEPT, RESTORE, REWIND = "accept", "restore", "rewind"

NAME_CHARACTERS = 64


class Verdict(Value):
    """What came of a command, in words for the owner."""

    text: Text
    buttons: tuple[Button, ...] = ()


class DescribeSoul(SoulQuery):
    """Answered with `Portrait`."""


class Portrait(Value):
    character: Character
    born: datetime | None
    sealed: bool
    later_chapters: str
    fingerprint: str | None
    disputed: tuple[str, ...]


class IdentityChange(SoulCommand):
    """Answered with `Verdict`. One that arrives twice is made once."""

    id: str
    text: Text


class SetName(IdentityChange):
    pass


class AddValue(IdentityChange):
    pass


class RemoveValue(IdentityChange):
    """`text` is the value, or its number."""


class SealGenesis(IdentityChange):
    pass


class AddChapter(IdentityChange):
    pass


class RepeatDisputes(SoulQuery):
    """Sends the notice of each open dispute again."""


class Settle(SoulQuery):
    """Answered with `Verdict`. It may be what the waiting writes are waiting for."""

    token: str
    accept: bool


class TakeSnapshot(SoulCommand):
    """Answered with `Verdict`."""


class ListSnapshots(SoulQuery):
    """Answered with `Snapshots`."""


class Snapshot(Value):
    id: str
    at: datetime
    trigger: str
    name: str | None  # the bot's, back then


class Snapshots(Value):
    kept: tuple[Snapshot, ...]  # newest first


class RestoreSnapshot(SoulQuery):
    """Answered with `Verdict`."""

    id: str


COMMANDS: tuple[type[Message], ...] = (
    DescribeSoul,
    SetName,
    AddValue,
    RemoveValue,
    SealGenesis,
    AddChapter,
    RepeatDisputes,
    Settle,
    TakeSnapshot,
    ListSnapshots,
    RestoreSnapshot,
)
