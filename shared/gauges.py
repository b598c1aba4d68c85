"""How hard this process and its host are working."""

import asyncio
import os
import selectors
import time

import psutil


class Gauges:
    """Busy time is the event loop's own: all the time that it does not spend waiting for events.

    Unlike CPU time, that counts a call that blocks the loop, and leaves out other threads.
    """

    def __init__(self) -> None:
        self._began, self._idle = time.monotonic(), 0.0
        self._process = psutil.Process()

    def new_loop(self) -> asyncio.AbstractEventLoop:
        gauges = self

        class TimedSelector(selectors.DefaultSelector):
            def select(
                self, timeout: float | None = None
            ) -> list[tuple[selectors.SelectorKey, int]]:
                began = time.monotonic()
                try:
                    return super().select(timeout)
                finally:
                    gauges._idle += time.monotonic() - began

        return asyncio.SelectorEventLoop(TimedSelector())

    def loop_seconds(self) -> tuple[float, float]:
        """Busy and in all, so far."""
        wall = time.monotonic() - self._began
        return wall - self._idle, wall

    def rss_mb(self) -> float:
        return float(self._process.memory_info().rss) / 2**20


def crowding() -> float:
    """How many times more work the host has than processors."""
    return os.getloadavg()[0] / (os.cpu_count() or 1)
