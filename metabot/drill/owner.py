"""The drill as the copy's owner, at a terminal."""

import itertools
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from subprocess import Popen

from pydantic import ValidationError

from metabot.drill.verdict import Unchecked
from shared.messages.chat import Shown, Typed

PATIENCE = 45  # seconds; only a drill that fails waits so long


class Owner:
    def __init__(self, terminal: Popen[str]) -> None:
        self._terminal, self._ids = terminal, itertools.count(1)
        self._news, self._is_gone = threading.Condition(), False
        self.shown: list[Shown] = []
        threading.Thread(target=self._listen, daemon=True).start()

    def say(self, text: str = "", action: str | None = None) -> None:
        assert self._terminal.stdin
        typed = Typed(id=next(self._ids), text=text, action=action)
        try:
            print(typed.model_dump_json(), file=self._terminal.stdin, flush=True)
        except OSError:
            raise Unchecked("the copy's terminal has closed") from None

    def ask(self, text: str, answer: str, action: str | None = None) -> str:
        """The next message that matches `answer`. Notices may come in between."""
        since = len(self.shown)
        self.say(text, action)
        if shown := self.hears(answer, since):
            return shown.text
        others = (f"; it last said “{each.text[:200]}”" for each in self.shown[since:][-1:])
        asked = text.partition(" ")[0] or "a button"
        raise Unchecked(f"the copy gave no such answer to {asked} as I expected{''.join(others)}")

    def hears(self, pattern: str, since: int, seconds: float = PATIENCE) -> Shown | None:
        def found() -> Shown | None:
            return next((s for s in self.shown[since:] if re.search(pattern, s.text, re.M)), None)

        with self._news:
            self._news.wait_for(lambda: found() or self._is_gone, seconds)
        if self._is_gone and not found():
            raise Unchecked("the copy's terminal has closed")
        return found()

    def status(self) -> str:
        return self.ask("/status", "^Level: ")

    def sees_in_status(self, pattern: str, seconds: float = PATIENCE) -> str:
        """What matched, or nothing if it never did."""
        for _ in _every_second(seconds):
            if found := re.search(pattern, self.status(), re.M):
                return found[0]
        return ""

    def _listen(self) -> None:
        for line in self._terminal.stdout or ():
            with self._news, suppress(ValidationError):
                self.shown.append(Shown.model_validate_json(line))
                self._news.notify_all()
        with self._news:
            self._is_gone = True
            self._news.notify_all()


def _every_second(seconds: float) -> Iterator[None]:
    """Asking faster would be a flood of its own."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(1)
