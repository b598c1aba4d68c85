"""Ends an endless loop or wait, and shows where it was. Processor time ignores a busy machine."""

import faulthandler
import os
import signal
import time

IMPORT_SECONDS = 20
TEST_SECONDS = 10
WAITING_SECONDS = 60  # by the clock
_SOME_WORK = 0.005  # however busy the machine, code that wants the processor gets this much


def watch(seconds: float) -> None:
    # A descriptor of its own, as pytest redirects the usual one.
    faulthandler.register(signal.SIGPROF, os.dup(2), all_threads=False, chain=True)
    allow(seconds)
    _expect_work()


def allow(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _expect_work() -> None:
    before = time.process_time()

    def look(*_: object) -> None:
        if time.process_time() - before < _SOME_WORK:
            signal.raise_signal(signal.SIGPROF)
        _expect_work()

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, WAITING_SECONDS)
