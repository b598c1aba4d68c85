"""To and from evolver."""

from datetime import date, datetime

from shared.messages.base import Attachment, Button, Message, Text, Value
from shared.messages.turns import Obstacle
from shared.releases import Release

# The verbs of the buttons that evolver asks for.
APPROVE, REJECT, DROP_GOAL, OLDER = "approve", "reject", "dropgoal", "evolutions"
GOAL_CHARACTERS = 4000
UNASKED_DAYS_APART = 7


class OwnersWord(Message):
    """From gateway. Answered with `Account`."""

    @property
    def lane(self) -> str:
        return "owner"


class AddGoal(OwnersWord):
    id: str  # one that arrives twice is queued once
    goal: Text


class ListGoals(OwnersWord):
    pass


class DropGoal(OwnersWord):
    number: int


class ListEvolutions(OwnersWord):
    before: int | None = None


class ShowEvolution(OwnersWord):
    number: int


class Decide(OwnersWord):
    number: int
    digest: str  # of the diff that the owner was shown
    approve: bool


class SuggestGoal(Message):
    """From a reflection. Nobody asked for it, so it always waits for the owner's button."""

    id: str
    day: date
    goal: Text
    reason: Text


class Account(Value):
    text: Text
    buttons: tuple[Button, ...] = ()
    attachment: Attachment | None = None


class ToGuardian(Message):
    @property
    def lane(self) -> str:
        return "evolution"


class AskLeave(ToGuardian):
    """The kill switch and the circuit breaker. Answered with `Leave`."""

    spent_usd: float  # by an earlier try that a crash cut off


class Leave(Value):
    ticket: str | None = None
    switch_objects: str | None = None
    breaker_objects: str | None = None


class HandBack(ToGuardian):
    """Closes the ticket."""


class CountFailure(ToGuardian):
    """For the circuit breaker. Answered with `Done`."""

    evolution: str  # one that is reported twice counts once


class LedgerMark(Value):
    segment: int
    seq: int


class CheckIntegrity(Message):
    """Answered with `Integrity`."""

    since: LedgerMark | None = None  # also object to what was changed and settled after this


class Integrity(Value):
    mark: LedgerMark | None = None
    objection: str | None = None


class OfferLine(ToGuardian):
    """The latest releases, each built on the one before. Answered with `Line`."""

    releases: tuple[Release, ...]


class Line(Value):
    """What guardian made of the offer."""

    live: tuple[str, ...]
    is_rolling_out: bool
    is_on_probation: bool
    rolled_back: dict[str, str]  # why, by release


class TurnEnded(Message):
    """From gateway, while a release is on trial."""

    release: str
    obstacle: Obstacle | None


class ReportTicket(Message):
    """For egress. Answered with `TicketCost`."""

    ticket: str


class TicketCost(Value):
    usd: float


class RecordEvolution(Message):
    """For the narrative."""

    at: datetime
    summary: Text
    significance: int

    @property
    def lane(self) -> str:
        return "evolution"


COMMANDS = (AddGoal, ListGoals, DropGoal, ListEvolutions, ShowEvolution, Decide)
