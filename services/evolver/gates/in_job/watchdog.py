"""Ends an endless loop early, and shows where it was. Processor time ignores a busy machine."""

import faulthandler
import os
import signal

IMPORT_SECONDS = 20
TEST_SECONDS = 10


def watch(seconds: float) -> None:
    # A descriptor of its own, as pytest redirects the usual one.
    faulthandler.register(signal.SIGPROF, os.dup(2), all_threads=False, chain=True)
    allow(seconds)


def allow(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
