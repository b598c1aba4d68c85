"""The processes of a job. The warden adopts every orphan, so they are all its descendants."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from shared.confinement import kernel

MOST_TASKS = 64  # processes and threads
STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)  # a warden that gets one ends its job
_DYING_SECONDS = 0.001
_MEMORY = (b"RssAnon:", b"RssShmem:", b"VmSwap:", b"VmPTE:")


def adopt_orphans() -> None:
    kernel.prctl(kernel.SET_CHILD_SUBREAPER, 1)
    if not _own_task().joinpath("children").exists():
        raise OSError("this kernel does not list a process's children")


class Census:
    """What the job holds at this moment. Any process may end while it is counted."""

    def __init__(self) -> None:
        self.tasks = self.memory = 0
        self._nameless: dict[int, int] = {}
        waiting = _children(_own_task())
        while waiting and self.tasks <= MOST_TASKS:
            with suppress(OSError):
                tasks = list(Path(f"/proc/{waiting.pop()}/task").iterdir())
                waiting += (child for task in tasks for child in _children(task))
                self.tasks += len(tasks)
                self.memory += _memory(tasks[-1])  # the first thread may have ended
                self._count_nameless(tasks[-1])

    @property
    def nameless_bytes(self) -> int:
        """In files that are open but deleted."""
        return sum(self._nameless.values())

    def _count_nameless(self, task: Path) -> None:
        for descriptor in (task / "fd").iterdir():
            with suppress(OSError):
                if not (facts := descriptor.stat()).st_nlink:
                    self._nameless[facts.st_ino] = facts.st_blocks * 512


def kill_all() -> None:
    """Only this process's own children, whose ids nobody else can get until they are reaped.

    Theirs become its own as they die. A whole group dies at once, however fast it forks, and holds
    no outsider, since the job began a session of its own.
    """
    with suppress(ChildProcessError):
        while True:
            for child in _children(_own_task()):
                os.kill(child, signal.SIGKILL)
                if (group := os.getpgid(child)) != os.getpgrp():
                    with suppress(ProcessLookupError):  # it has just left that group
                        os.killpg(group, signal.SIGKILL)
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(_DYING_SECONDS)


def _own_task() -> Path:
    return Path(f"/proc/self/task/{os.getpid()}")


def _children(task: Path) -> list[int]:
    with suppress(OSError):
        return [int(pid) for pid in (task / "children").read_bytes().split()]
    return []


def _memory(task: Path) -> int:
    lines = (task / "status").read_bytes().split(b"\n")
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(_MEMORY))
