"""One `metabot up` for each home. The lock file tells other commands where to find it."""

import fcntl
import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from metabot.problem import Problem
from shared.home import Home

_PATIENCE_SECONDS = 2  # the processes of a bot that was just killed take a moment to go


@dataclass(frozen=True)
class Running:
    pid: int
    redis_url: str
    instances: list[str]


def acquire(home: Home, running: Running) -> int:
    """Return the descriptor that holds the lock."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.run.mkdir(exist_ok=True)
    lock = os.open(_path(home), os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not _take(lock, fcntl.LOCK_EX):
        if time.monotonic() > deadline:
            other = holder(home)
            process = f" as process {other.pid}" if other else ""
            raise Problem(f"a bot already runs in {home.root}{process}; stop that one first")
        time.sleep(0.05)
    os.ftruncate(lock, 0)
    os.write(lock, json.dumps(asdict(running)).encode())
    return lock


def holder(home: Home) -> Running | None:
    try:
        with _path(home).open() as file:
            return None if _take(file.fileno(), fcntl.LOCK_SH) else Running(**json.load(file))
    except (FileNotFoundError, json.JSONDecodeError):  # never started, or starting just now
        return None


def _path(home: Home) -> Path:
    return home.run / "up.lock"


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
