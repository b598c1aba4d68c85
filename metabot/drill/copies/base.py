"""What the checks need from a copy. Leaving its `with` block removes it."""

import os
import signal
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from metabot.deployments.base import INSIDE
from metabot.drill.survey import Site
from metabot.drill.verdict import Unchecked, Verdict
from metabot.programs import STOP_SIGNALS
from shared.streams import Service

PART = (*INSIDE, "drill")
_COMMAND_SECONDS = 120


class Copy(ABC):
    has_containers: bool
    site: Site  # once it has started

    def __init__(self) -> None:
        self.differences: list[Verdict] = []  # from the real deployment
        self.soul_sharers: list[Verdict] = []  # containers where the probe cannot run
        self._cleanup = ExitStack()
        self._children: list[subprocess.Popen[str]] = []
        self._is_closing, self._spawning = False, threading.Lock()

    def __enter__(self) -> Self:
        folder = tempfile.TemporaryDirectory(prefix="metabot-drill-", ignore_cleanup_errors=True)
        self._folder = Path(self._cleanup.enter_context(folder))
        return self

    def __exit__(self, *_: object) -> None:
        """A second Ctrl-C must not leave half of it behind."""
        usual = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
        try:
            with self._cleanup, self._spawning:
                self._is_closing = True
                self._end_children()
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stopped(self) -> str | None:
        """What has stopped for good, if anything."""

    @abstractmethod
    def _python(self, service: Service, *arguments: str) -> subprocess.Popen[str]:
        """Start Python with this service's rights."""

    def python(self, service: Service, code: str) -> str:
        return self._output(self._python(service, "-c", code), f"a command in {service}")

    def part(self, service: Service, *arguments: str) -> str:
        """Run a part of `metabot.drill.inside`."""
        return self._output(self.open_part(service, *arguments), f"a command in {service}")

    def open_part(self, service: Service, *arguments: str) -> subprocess.Popen[str]:
        return self._python(service, *PART, *arguments)

    def _spawn(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[str]:
        """In a process group of its own, so that Ctrl-C reaches only the drill."""
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        with self._spawning:
            if self._is_closing:
                raise Unchecked("the drill is over")
            child = subprocess.Popen(
                command, env=environment, encoding="utf-8", process_group=0, **options
            )
            self._children.append(child)
        return child

    def _output(
        self, child: subprocess.Popen[str], what: str, seconds: float | None = _COMMAND_SECONDS
    ) -> str:
        try:
            output, errors = child.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise Unchecked(f"{what} did not end") from None
        if child.returncode:
            raise Unchecked(f"{what} failed: {last_words(errors or output)}")
        return output

    def _end_children(self) -> None:
        for child in (each for each in self._children if each.poll() is None):
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


def last_words(output: str) -> str:
    return "".join(output.strip().splitlines()[-1:])[-300:]
