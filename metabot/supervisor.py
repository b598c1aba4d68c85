"""Keeps the processes of `metabot up` alive, and stops them in order."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from multiprocessing.context import ForkProcess
from typing import NoReturn

from metabot.programs import STOP_SIGNALS, Program, become, load_shared_libraries

_PLAN = "METABOT_PLAN"
_WATCH_SECONDS = 0.5
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_STEADY_SECONDS = 60  # a process that ran this long is forgiven its earlier deaths
_GRACE_SECONDS = 30


def become_supervisor(programs: list[Program], lock: int, system: Mapping[str, str]) -> NoReturn:
    """Replace this process, and so forget the secrets. `system` is what Python needs to start."""
    os.set_inheritable(lock, True)  # the home stays locked while any child lives
    plan = json.dumps([asdict(program) for program in programs])
    os.execve(sys.executable, [sys.executable, "-P", "-m", __name__], {**system, _PLAN: plan})


class Child:
    def __init__(self, program: Program, group: int, to_close: list[int]) -> None:
        self.program, self._group, self._to_close = program, group, to_close
        self._pause = _FIRST_PAUSE
        self._due: float | None = None  # when to start again, once it has died
        self._start()

    @property
    def alive(self) -> bool:
        return self.process.is_alive()

    def revive(self) -> None:
        if self.alive:
            return
        if self._due is None:
            self._due = time.monotonic() + self._mourn()
        if time.monotonic() >= self._due:
            self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._due = None
        self.process = ForkProcess(target=become, args=(self.program, self._group, self._to_close))
        self.process.start()

    def _mourn(self) -> float:
        """Report the death, and return how long to wait before the next start."""
        name, status = self.program.name, self.process.exitcode
        if status == os.EX_CONFIG:  # the services' EXIT_NEEDS_OWNER
            _log("error", "needs_owner", instance=name, fix='"see its last line, then start again"')
            return float("inf")
        if status == 0:  # it was asked to, by /restart
            return 0
        if time.monotonic() - self._started > _STEADY_SECONDS:
            self._pause = _FIRST_PAUSE
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        _log("warning", "died", instance=name, status=status, restart_in=pause)
        return pause


def supervise(programs: list[Program]) -> None:
    requests: list[int] = []
    for number in STOP_SIGNALS:
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, lambda received, _: requests.append(received))

    # The children share this shell's process group, where Ctrl-C does not reach them. However the
    # supervisor ends, the pipe closes and the shell kills the group.
    with subprocess.Popen(
        ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, env={}, process_group=0
    ) as undertaker:
        assert undertaker.stdin
        private = [undertaker.stdin.fileno(), *(program.environment for program in programs)]
        children = [Child(program, undertaker.pid, private) for program in programs]
        while not requests:
            for child in children:
                child.revive()
            time.sleep(_WATCH_SECONDS)
        _log("info", "draining")
        for stage in sorted({program.stage for program in programs}):
            _stop([child for child in children if child.program.stage == stage])
    _log("info", "stopped")


def _stop(children: list[Child]) -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    for child in children:
        child.process.terminate()
    while any(child.alive for child in children) and time.monotonic() < deadline:
        time.sleep(0.02)
    for child in (child for child in children if child.alive):
        _log("warning", "killed", instance=child.program.name)
        child.process.kill()
        child.process.join()


def _log(level: str, event: str, **fields: object) -> None:
    at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    line = {"at": at, "level": level, "service": "up", "event": event, **fields}
    with suppress(OSError):  # the terminal may be gone
        os.write(2, " ".join(f"{name}={value}" for name, value in line.items()).encode() + b"\n")


if __name__ == "__main__":
    load_shared_libraries()
    supervise([Program(**each) for each in json.loads(os.environ[_PLAN])])
