"""Waits for a job's end, or ends it at a limit."""

import os
import select
import signal
import sys
import time

from services.sandbox.warden import family
from services.sandbox.warden.folder import Folder, TooMuch
from services.sandbox.warden.order import Order, Report
from services.sandbox.warden.start import start
from services.sandbox.warden.workspace import Workspace

_LOOK_SECONDS = 0.05
_KEPT_BYTES = 50_000  # of the output's start, and of its end
_DISMISSED = Report("not run", output="the sandbox was stopped")


class Output:
    def __init__(self) -> None:
        self._kept, self._left_out = bytearray(), 0

    def read(self, pipe: int) -> bool:
        chunk = os.read(pipe, 2**16)
        self._kept += chunk
        if (excess := len(self._kept) - 2 * _KEPT_BYTES) > 0:
            del self._kept[_KEPT_BYTES : _KEPT_BYTES + excess]
            self._left_out += excess
        return bool(chunk)

    def __str__(self) -> str:
        gap = f"\n[{self._left_out} bytes left out]\n".encode() if self._left_out else b""
        return (self._kept[:_KEPT_BYTES] + gap + self._kept[_KEPT_BYTES:]).decode(errors="replace")


class Watch:
    def __init__(self, order: Order, workspace: Workspace | None) -> None:
        self._order, self._workspace, self._output = order, workspace, Output()
        self._was_over = False
        self._signals, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, *family.STOPS):
            signal.signal(number, lambda *_: None)
        family.adopt_orphans()

    def run(self, folder: Folder) -> Report:
        pipe, its_end = os.pipe()
        try:
            first = start(self._order, folder, self._workspace, its_end)
            report = self._follow(first, pipe, folder)
        finally:
            family.kill_all()
        os.close(its_end)
        while self._output.read(pipe):
            pass
        return report._replace(output=f"{self._output}{report.output}")

    def _follow(self, first: int, pipe: int, folder: Folder) -> Report:
        lifeline = sys.stdin.fileno()
        deadline = time.monotonic() + self._order.seconds
        next_look = time.monotonic() + _LOOK_SECONDS
        while (now := time.monotonic()) < deadline:
            pause = max(min(next_look, deadline) - now, 0)
            ready, _, _ = select.select([lifeline, self._signals, pipe], [], [], pause)
            signals = os.read(self._signals, 4096) if self._signals in ready else b""
            if lifeline in ready or any(number in signals for number in family.STOPS):
                return _DISMISSED
            if pipe in ready:
                self._output.read(pipe)
            if (status := _reap(first)) is not None:
                return Report("exited", status)
            if time.monotonic() >= next_look:
                if report := self._look(folder):
                    return report
                next_look = time.monotonic() + _LOOK_SECONDS
        return Report("time")

    def _look(self, folder: Folder) -> Report | None:
        census = family.Census()
        if census.tasks > family.MOST_TASKS:
            return Report("memory", output=f"\n[over {family.MOST_TASKS} processes and threads]")
        # Twice running, since a process that starts another is counted double for a moment.
        over = census.memory > self._order.memory
        if over and self._was_over:
            return Report("memory")
        self._was_over = over
        try:
            folder.check_size(self._order.disk - census.nameless_bytes)
            if self._workspace:
                self._workspace.glance()
        except TooMuch:
            return Report("disk")
        return None


def _reap(first: int) -> int | None:
    """Buries the dead, and returns the first process's status if it is among them."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == first:
            return os.waitstatus_to_exitcode(ended[1])
    return None
