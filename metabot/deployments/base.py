"""What the commands need from a deployment."""

import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from metabot.finding import Finding, bad, good
from shared.streams import Service

INSIDE = ("-P", "-m", "metabot.inside")
File = IO[bytes] | None  # None: the terminal


class Deployment(ABC):
    @property
    @abstractmethod
    def plugins(self) -> Path:
        """The owner's plugin folder, on this machine."""

    @abstractmethod
    def prepare(self) -> None:
        """Make the passwords and folders, as before a first start."""

    @abstractmethod
    def run(
        self, service: Service, *arguments: str, stdin: File = None, stdout: File = None
    ) -> int:
        """Run a command of `metabot.inside` with this service's rights, on this terminal.

        It returns the exit status, and works whether or not the bot is running.
        """

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def started(self) -> AbstractContextManager[None]:
        """Start a stopped bot, and stop it again afterwards."""

    @abstractmethod
    def health(self) -> list[Finding]:
        """One finding for each process, and none at all if the bot is stopped."""

    @abstractmethod
    def check_engine(self) -> Finding:
        """Whether what it runs on is there."""

    def stopped_notice(self) -> str:
        return f"{self} is not running; `make run` starts it"

    def chat(self) -> int:
        with unwinding_on_signals(), nullcontext() if self.is_running() else self.started():
            return self.run(Service.TERMINAL, "chat")


def verdict(instance: str, report: str, logs: str) -> Finding:
    """`report` is what a health file holds."""
    if report.strip() == "ok":
        return good(instance)
    return bad(f"{instance}: {'; '.join(report.strip().splitlines())} (see {logs})")


def in_foreground(
    command: Sequence[str],
    environment: Mapping[str, str] | None = None,
    stdin: File = None,
    stdout: File = None,
) -> int:
    """Ctrl-C reaches the command too, which alone decides what it means."""
    with subprocess.Popen(command, env=environment, stdin=stdin, stdout=stdout) as process:
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            return process.wait()
        finally:
            process.terminate()
            signal.signal(signal.SIGINT, usual)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """So that closing the terminal also stops a bot that was started for it."""
    numbers = (signal.SIGTERM, signal.SIGHUP)
    usual = {each: signal.signal(each, lambda got, _: sys.exit(128 + got)) for each in numbers}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
