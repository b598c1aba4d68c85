"""Between gateway and cognition. Each names a ticket, and counts only while that is open."""

from enum import StrEnum

from shared.messages.base import Handling, Message, Said, SentFile, Text, Value
from shared.tiers import Route, Tier


class ForTicket(Message):
    ticket: str


class TakeTurn(ForTicket):
    said: tuple[Said, ...]
    pinned: Tier | None = None
    previous: Tier | None = None  # the tier of the last turn, if that was recent
    was_asked: bool = False  # the last answer, of a tier with tools, ended in a question
    looks_back: bool = False  # gateway still has the files of an earlier turn


class DescribeContext(ForTicket):
    """Answered with `ContextReport`."""


class LayerUse(Value):
    name: str
    tokens: int
    budget: int


class ContextReport(Value):
    layers: tuple[LayerUse, ...]
    thread: LayerUse
    light: LayerUse
    remembers: bool  # false while soulstore is down


class TurnEvent(ForTicket):
    @property
    def lane(self) -> str:
        return self.ticket


class Progress(TurnEvent):
    text: Text  # the whole answer so far
    activity: Text = ""  # what the turn is doing, such as "searching"


class Seen(Value):
    """What the model had of a turn's files, for the turns that follow."""

    files: tuple[SentFile, ...] = ()
    note: Text = ""


class Answer(TurnEvent):
    text: Text
    remark: Text = ""  # the bot's own aside, shown after the answer but not remembered
    route: Route
    model: str
    seen: Seen | None = None
    handling: Handling = Handling()


class Obstacle(StrEnum):
    """Why a turn got no answer."""

    BUDGET = "budget"
    SHARE = "share"
    HALTED = "halted"
    NO_KEY = "no_key"
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    NO_MODEL = "no_model"
    UNAVAILABLE = "unavailable"
    TURN_CAP = "turn_cap"
    TOO_LONG = "too_long"
    REFUSED = "refused"
    REJECTED = "rejected"
    BROKE_OFF = "broke_off"
    EMPTY = "empty"
    BROKEN = "broken"
    DEADLINE = "deadline"


class Unanswered(TurnEvent):
    obstacle: Obstacle
    tier: Tier | None = None
