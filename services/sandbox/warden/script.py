"""Runs a job's Python script in the warden's confined fork, which saves starting a second Python.

A warden holds no secret and no other job's order, so the fork only has to shed what `exec` would.
Every plugin's call needs `json` and `zoneinfo`, so they are imported while the warden waits.
"""

import json  # noqa: F401
import os
import signal
import sys
import zoneinfo  # noqa: F401
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from services.sandbox.warden.family import STOPS
from shared.confinement import kernel


def run_script(arguments: Sequence[str], environment: dict[str, str]) -> NoReturn:
    status = 1
    try:
        _shed_the_warden()
        _start_afresh(environment)
        sys.argv, path = list(arguments), arguments[0]
        exec(compile(Path(path).read_bytes(), path, "exec"), {"__name__": "__main__"})
        status = 0
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            status = ending.code or 0
        else:
            print(ending.code, file=sys.stderr)
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(status)


def _shed_the_warden() -> None:
    # A change of uid hides a process's open files, which the warden has to count.
    kernel.prctl(kernel.SET_DUMPABLE, 1)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGCHLD, *STOPS):
        signal.signal(number, signal.SIG_DFL)
    for descriptor in [int(each.name) for each in Path("/proc/self/fd").iterdir()]:
        with suppress(OSError):  # the listing's own
            if not os.get_inheritable(descriptor):
                os.close(descriptor)


def _start_afresh(environment: dict[str, str]) -> None:
    """As a new Python would, with this environment."""
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.dont_write_bytecode = True
    os.environ.clear()
    os.environ.update(environment)
