"""When a job is due. Each occurrence has a name, and a name fires once, whatever the clock does."""

from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel

from shared.messages.schedule import Once, SetJob

_FIRINGS_KEPT = 60


class Job(BaseModel):
    order: SetJob
    since: datetime  # a daily job owes nothing from before it was set
    fired: list[str] = []

    def due(self, local: datetime) -> tuple[str, datetime] | None:
        """The occurrence to fire now. Of several that were missed, only the latest."""
        when = self.order.when
        if isinstance(when, Once):
            name, moment = when.at.astimezone(UTC).isoformat(), when.at
        else:
            # In UTC: local times compare by the wall, which repeats an hour in autumn.
            days = (local.date() - timedelta(days=back) for back in range(3))
            moments = (
                (d, datetime.combine(d, when.at, local.tzinfo).astimezone(UTC)) for d in days
            )
            day, moment = next(each for each in moments if each[1] <= local.astimezone(UTC))
            name = day.isoformat()
            if moment < self.since <= local.astimezone(UTC) or self._has_passed(day):
                return None
        is_due = moment <= local.astimezone(UTC) and name not in self.fired
        return (name, moment) if is_due else None

    def mark(self, occurrence: str) -> None:
        self.fired = [*self.fired, occurrence][-_FIRINGS_KEPT:]

    def _has_passed(self, day: date) -> bool:
        """A move to an earlier zone must not bring back a day that was skipped."""
        return (day + timedelta(days=1)).isoformat() in self.fired
