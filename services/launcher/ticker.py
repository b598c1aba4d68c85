"""The launcher's sleep, which a signal or the worker's end cuts short."""

import os
import select
import signal
import time
from contextlib import suppress


class Ticker:
    def __init__(self, longest: float) -> None:
        self._longest = longest
        self._last = time.monotonic()
        self.was_told_to_stop = False
        self._woken, wake = os.pipe()
        for end in (self._woken, wake):
            os.set_blocking(end, False)
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._note_stop)

    def wait(self, seconds: float) -> float:
        """Returns the time since the last tick, less any that the host or container was paused."""
        select.select([self._woken], [], [], seconds)
        with suppress(BlockingIOError):
            os.read(self._woken, 1024)
        before, self._last = self._last, time.monotonic()
        return min(self._last - before, self._longest)

    def _note_stop(self, *_: object) -> None:
        self.was_told_to_stop = True
