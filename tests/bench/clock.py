"""A clock that runs by itself and also jumps when a test says so."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from shared.clock import Clock


class MovableClock(Clock):
    def __init__(self, start: datetime | None = None) -> None:
        self._offset = start - datetime.now(UTC) if start else timedelta()
        self._skipped = 0.0  # forward jumps only: setting the clock back lengthens no sleep
        self._sleepers: dict[asyncio.Event, float] = {}

    def now(self) -> datetime:
        return datetime.now(UTC) + self._offset

    def advance(self, seconds: float) -> None:
        self._offset += timedelta(seconds=seconds)
        self._skipped += max(seconds, 0)
        for jumped in self._sleepers:
            jumped.set()

    def set(self, moment: datetime) -> None:
        self.advance((moment - self.now()).total_seconds())

    async def sleep(self, seconds: float) -> None:
        due, jumped = self._elapsed() + seconds, asyncio.Event()
        self._sleepers[jumped] = due
        try:
            await asyncio.sleep(0)
            while (left := due - self._elapsed()) > 0:
                jumped.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(left):
                        await jumped.wait()
        finally:
            del self._sleepers[jumped]

    def wakes_someone_at(self, moment: datetime) -> bool:
        """To the minute."""
        due = self._elapsed() + (moment - self.now()).total_seconds()
        return any(abs(each - due) < 60 for each in self._sleepers.values())

    def _elapsed(self) -> float:
        return time.monotonic() + self._skipped
