"""The circuit breaker: three failed evolutions in a row, six hours' rest, then one trial."""

from datetime import datetime, timedelta

from pydantic import BaseModel

FAILURES, REST = 3, timedelta(hours=6)
_REMEMBERED = 20


class Breaker(BaseModel):
    failures: int = 0  # in a row
    failed_at: datetime | None = None
    counted: list[str] = []  # one that is reported twice counts once

    def fail(self, failure_id: str, now: datetime) -> None:
        if failure_id not in self.counted:
            self.counted = [*self.counted, failure_id][-_REMEMBERED:]
            self.failures, self.failed_at = self.failures + 1, now

    def succeed(self) -> None:
        self.failures = 0

    def open_until(self, now: datetime) -> datetime | None:
        """Evolutions run one at a time, so the first after the rest is the one trial."""
        if self.failures < FAILURES or not self.failed_at:
            return None
        self.failed_at = min(self.failed_at, now)  # a clock that was set back lengthens no rest
        return self.failed_at + REST if now < self.failed_at + REST else None
