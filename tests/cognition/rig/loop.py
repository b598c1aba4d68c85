"""An event loop whose time jumps over every wait: no test sleeps, and none minds a slow machine."""

import asyncio
import selectors
from datetime import UTC, datetime, timedelta

from shared.clock import Clock

START = datetime(2030, 3, 4, 12, tzinfo=UTC)
_SECONDS_FOR_A_THREAD = 30


class _Selector(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.now, self.threads = 0.0, set()

    def select(self, timeout=None):
        events = super().select(_SECONDS_FOR_A_THREAD if self.threads and timeout != 0 else 0)
        if not events:
            self.now += timeout or 0
        return events


class JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumper = _Selector()
        super().__init__(self._jumper)

    def time(self):
        return self._jumper.now

    def run_in_executor(self, executor, func, *args):
        future = super().run_in_executor(executor, func, *args)
        self._jumper.threads.add(future)
        future.add_done_callback(self._jumper.threads.discard)
        return future


class LoopClock(Clock):
    def __init__(self, loop):
        self._loop = loop

    def now(self):
        return START + timedelta(seconds=self._loop.time())
