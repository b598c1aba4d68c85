"""Commands and questions for soulstore, and its answers."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from shared.messages.base import Chat, Exchange, Message, Person, Said, Text, Value
from shared.messages.turns import ForTicket
from shared.tiers import Tier

THREAD_TOKENS = 12_000
RECALL_CHARACTERS = 8000


class SoulCommand(Message):
    """From gateway. All share a lane, so the soul changes in the order that things happened."""

    @property
    def lane(self) -> str:
        return "soul"


class RecordExchange(SoulCommand):
    exchange: Exchange

    @property
    def id(self) -> str:
        return self.exchange.id


class CorrectMessage(SoulCommand):
    """The person edited a message that is already recorded."""

    id: str
    person: Person
    chat: Chat
    said: Said


class StartThread(SoulCommand):
    id: str
    person: Person
    chat: Chat


class Pair(SoulCommand):
    user: int


class SetAccess(SoulCommand):
    user: int
    allowed: bool | None  # None takes back what the owner said of them


class SetGroup(SoulCommand):
    group: int
    allowed: bool
    title: Text = ""


class MoveGroup(SoulCommand):
    """Telegram made a supergroup of it, which has another id."""

    old: int
    new: int


class PinTier(SoulCommand):
    person: str
    tier: Tier | None


class SetBudget(SoulCommand):
    usd: float


class SetZone(SoulCommand):
    person: Person
    zone: ZoneInfo


class SetReachingOut(SoulCommand):
    on: bool


class SoulQuery(Message):
    """From gateway too, but it does not queue behind writes that are waiting."""


class Done(Value):
    """Soulstore's answer to a command."""

    refusal: str | None = None  # why nothing changed, in words for the person who asked


class GetContext(ForTicket):
    """Answered with `Context`. Whose memories it holds is the ticket's say."""

    text: Text  # what to recall memories for; empty for none


class Character(Value):
    """Who the bot is, with nothing private in it."""

    name: str | None = None
    chapter_zero: str = ""
    values: tuple[str, ...] = ()
    traits: dict[str, float] = Field(default_factory=dict)
    style: str = ""
    mood: str = "calm"
    energy: float = 1


class Passage(Value):
    """One remembered message."""

    record: str
    at: datetime
    speaker: str | None  # None for the bot itself, empty for a person without a name
    text: str


Source = Literal["person", "forward", "web", "file", "import"]


class Fact(Value):
    number: int
    at: datetime
    text: str
    source: Source
    superseded: bool = False

    @property
    def is_hearsay(self) -> bool:
        return self.source not in ("person", "import")


class Finding(Value):
    """What the bot read on the web about a question of its own."""

    at: datetime
    question: str
    text: str
    sources: tuple[str, ...]


class Relationship(Value):
    since: datetime | None = None
    facts: tuple[Fact, ...] = ()  # the newest that the person told


class PastTurn(Value):
    at: datetime
    said: str
    reply: str
    finished: bool = True


class Context(Value):
    character: Character
    relationship: Relationship = Relationship()
    events: tuple[str, ...] = ()
    growth: str = ""
    skills: str = ""  # their names and descriptions, within the layer's budget
    thread: tuple[PastTurn, ...] = ()
    recalled: tuple[Passage, ...] = ()
    recalled_facts: tuple[Fact, ...] = ()
    findings: tuple[Finding, ...] = ()
