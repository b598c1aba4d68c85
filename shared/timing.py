"""When a reminder rings: once, or again and again by the clock on the wall."""

import calendar
import itertools
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from shared.messages.base import Value

Unit = Literal["minute", "hour", "day", "week", "month", "year"]

_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 44_640, "year": 527_040}
_CLOCK_CHANGE = timedelta(hours=2)  # none is larger
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


class Timing(Value):
    start: Annotated[AwareDatetime, Field(gt=_EARLIEST, lt=_LATEST)]
    exact: bool = False  # as "in ten minutes" is: no change of zone moves it
    unit: Unit | None = None  # None for once
    count: Annotated[int, Field(ge=1, le=1000)] = 1
    weekdays: tuple[Annotated[int, Field(ge=0, le=6)], ...] = ()  # with weeks; 0 is Monday
    until: date | None = None

    @property
    def period(self) -> timedelta | None:
        """A month and a year count at their longest."""
        return timedelta(minutes=_MINUTES[self.unit] * self.count) if self.unit else None

    def moments(self, zone: tzinfo, since: datetime, last: datetime | None) -> Iterator[datetime]:
        """What is still to ring, if it was set at `since` and last rang for the moment `last`.

        Local times compare by the wall, which repeats an hour in autumn, so instants go by UTC.
        """
        if not (period := self.period):
            if not last:
                yield self.start if self.exact else self.start.replace(tzinfo=zone)
            return
        after, is_short = (last or since).astimezone(UTC), self.unit in ("minute", "hour")
        passed = _wall(after.astimezone(zone)) - _CLOCK_CHANGE - _wall(self.start)
        for wall in self._walls(passed // period):
            if self.until and wall.date() > self.until:
                return
            moment = wall.replace(tzinfo=zone)
            if is_short:
                is_new = moment.astimezone(UTC) >= self.start
            else:  # a move to the west does not bring a day back
                is_new = wall > _wall(last) if last else wall >= _wall(self.start)
            if is_new and moment.astimezone(UTC) > after:
                yield moment

    def in_words(self, upcoming: datetime, zone: tzinfo) -> str:
        if not self.unit:
            return spoken(upcoming, zone)
        start, every = self.start, f"{self.count} {self.unit}s" if self.count > 1 else self.unit
        days = ", ".join(calendar.day_abbr[day] for day in self._weekdays)
        on = {
            "day": f" at {start:%H:%M}",
            "week": f" on {days} at {start:%H:%M}",
            "month": f" on day {start.day} at {start:%H:%M}",
            "year": f" on {start.day} {start:%b at %H:%M}",
        }.get(self.unit, "")
        end = f" until {self.until}" if self.until else ""
        return f"every {every}{on}{end}, next {spoken(upcoming, zone)}"

    @property
    def _weekdays(self) -> list[int]:
        return sorted(set(self.weekdays or [self.start.weekday()]))

    def _walls(self, first_step: int) -> Iterator[datetime]:
        start = _wall(self.start)
        for step in itertools.count(first_step * self.count, self.count):
            match self.unit:
                case "week":
                    for day in self._weekdays:
                        yield start + timedelta(weeks=step, days=day - start.weekday())
                case "month" | "year":
                    yield _months_after(start, step * (12 if self.unit == "year" else 1))
                case unit:
                    yield start + timedelta(minutes=step * _MINUTES[str(unit)])


def spoken(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(UTC).astimezone(zone)  # 02:30 is 03:30 on the day that skips it
    return f"{local:%a} {local.day} {local:%b %Y at %H:%M} ({zone})"


def _wall(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _months_after(start: datetime, months: int) -> datetime:
    """A month that is too short gives its last day."""
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return start.replace(year=year, month=month + 1, day=day)
