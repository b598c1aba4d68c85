"""Which day a moment belongs to. One ends at 03:00, so that a late evening stays whole."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Self

from services.soulstore.soul import Soul
from shared.messages.base import OWNER

REACH = timedelta(days=3)  # older talk is let go, so that downtime leaves no backlog
_TURN_OF_THE_DAY, _EVENING = time(3), time(21)


@dataclass(frozen=True)
class Day:
    date: date
    zone: tzinfo | None

    @classmethod
    def of(cls, local: datetime) -> Self:
        is_early = local.time() < _TURN_OF_THE_DAY
        return cls(local.date() - timedelta(days=is_early), local.tzinfo)

    @property
    def start(self) -> datetime:
        return datetime.combine(self.date, _TURN_OF_THE_DAY, self.zone)

    @property
    def evening(self) -> datetime:
        return datetime.combine(self.date, _EVENING, self.zone)

    @property
    def end(self) -> datetime:
        return self.start + timedelta(days=1)


def last_day_of_talk(soul: Soul, since: datetime, until: datetime) -> Day | None:
    turns = soul.index.past(OWNER).between(since, until, 1)
    return Day.of(turns[0].at.astimezone(until.tzinfo)) if turns else None
