"""To and from guardian."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from shared.messages.base import Attachment, Message, Value
from shared.messages.schedule import REMINDER_JOB
from shared.releases import Instance

Amount = Annotated[float, Field(ge=0, le=1e10)]


class Pulse(Message):
    """Its counts run from the start of the process, so a lost pulse loses nothing."""

    instance: Instance
    run: Annotated[str, Field(max_length=32)]  # new with each start
    busy_seconds: Amount
    wall_seconds: Amount
    handled: int
    people: int  # messages from people
    rss_mb: Amount
    spent: dict[date, Amount] = Field(default_factory=dict)  # dollars, today's only
    problems: Annotated[tuple[str, ...], Field(max_length=10)] = ()
    leaving: bool = False

    @property
    def lane(self) -> str:
        return self.instance


class ModelOverloaded(Message):
    ticket: str  # all the tries of one turn are one failure


class Control(Message):
    """The owner's word. Answered with `Acknowledged`."""

    id: str
    order: Literal["pause", "resume", "restart", "shutdown", "rollback"]

    @property
    def lane(self) -> str:
        return "control"


class Acknowledged(Value):
    text: str


class GetStatus(Message):
    """Answered with `Acknowledged`."""


Period = Literal["day", "week", "month"]


class DrawVitals(Message):
    """Answered with `Chart`."""

    period: Period

    @property
    def lane(self) -> str:
        return "chart"


class Chart(Value):
    caption: str
    picture: Attachment | None = None


class Sample(Value):
    """One heartbeat, and one line of `logs/elu-YYYY-MM-DD.jsonl`: see `docs/soul.md`."""

    timestamp: int  # milliseconds since 1970
    utilization: float  # 0 to 1, of the busiest event loop
    fatigue: float = 0  # 0 to 100
    growth_mb: float = 0  # since the last heartbeat, of the process that grew most
    activity: float = 0  # people's messages a minute
    rss_mb: float = 0  # of the largest process
    spent_usd: float = 0  # so far that day
    state: str = "normal"


class FromGuardian(Message):
    @property
    def lane(self) -> str:
        return "guardian"


class RecordHeartbeat(FromGuardian):
    day: date
    sample: Sample
    energy_change: float


class SetMood(FromGuardian):
    mood: str
    reason: str


class SnapshotNow(FromGuardian):
    """Answered with `Done`."""

    trigger: str


class JobDue(FromGuardian):
    name: str
    due: datetime  # earlier than now if the bot was down or the job had to wait
    ticket: str | None = None

    @property
    def lane(self) -> str:
        """A reminder does not wait behind a backup."""
        return self.name if self.name.startswith(REMINDER_JOB) else super().lane


class WantJobs(FromGuardian):
    """Guardian has started, perhaps without its records."""
