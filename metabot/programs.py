"""The processes of `metabot up`, each a fork of the supervisor, so that they share its libraries.

The supervisor never reads a secret. A program's environment waits in a file without a name,
which only its own fork opens.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from setproctitle import setproctitle

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
# Not our own code, which a restarted service should read afresh.
_SHARED_LIBRARIES = ("faststream.redis", "psutil", "pydantic.main", "structlog")


@dataclass(frozen=True)
class Program:
    name: str
    start: str | list[str]  # a module to run, or a command
    environment: int  # from `put_away`
    stage: int  # lower stages stop first


def put_away(environment: Mapping[str, str], folder: Path) -> int:
    """Return a descriptor that outlives an exec."""
    with tempfile.TemporaryFile("w", dir=folder) as file:
        json.dump(environment, file)
        descriptor = os.dup(file.fileno())
    os.set_inheritable(descriptor, True)
    return descriptor


def load_shared_libraries() -> None:
    for name in _SHARED_LIBRARIES:
        importlib.import_module(name)
    gc.freeze()  # a collection would write to every page, and so copy it


def become(program: Program, group: int, to_close: Iterable[int]) -> None:
    """Turn a new fork into `program`."""
    os.setpgid(0, group)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    stored = os.pread(program.environment, os.fstat(program.environment).st_size, 0)
    for descriptor in to_close:
        os.close(descriptor)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    setproctitle(f"metabot {program.name}")  # it finds its place by the first environment
    os.environ.clear()
    os.environ.update(json.loads(stored))
    if isinstance(program.start, list):
        os.execv(program.start[0], program.start)
    runpy.run_module(program.start, run_name="__main__")
