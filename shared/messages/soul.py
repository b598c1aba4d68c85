"""Commands and questions for soulstore, and its answers."""

from datetime import datetime

from pydantic import Field

from shared.messages.base import Chat, Exchange, Message, Person, Said, Text, Value
from shared.messages.turns import ForTicket
from shared.tiers import Tier

THREAD_TOKENS = 12_000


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
    allowed: bool


class PinTier(SoulCommand):
    person: str
    tier: Tier | None


class SetBudget(SoulCommand):
    usd: float


class Done(Value):
    """Soulstore's answer to a command."""

    refusal: str | None = None  # why nothing changed, in words for the person who asked


class GetContext(ForTicket):
    """Answered with `Context`. Whose memories it holds is the ticket's say."""

    text: Text


class Character(Value):
    """Who the bot is, with nothing private in it."""

    name: str | None = None
    chapter_zero: str = ""
    values: tuple[str, ...] = ()
    traits: dict[str, float] = Field(default_factory=dict)
    style: str = ""
    mood: str = "calm"
    energy: float = 1


class Relationship(Value):
    since: datetime | None = None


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
    thread: tuple[PastTurn, ...] = ()
