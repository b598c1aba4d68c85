"""Reads a call's tokens off its response, and estimates them when the response is cut short."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from services.egress.prices import Tokens
from shared.clock import Clock
from shared.model.events import events_in
from shared.tokens import estimate_tokens
from shared.web import PAGE_TOKENS

UNSEEN_TOKENS_PER_SECOND = 80  # how fast a model writes while it shows nothing
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError)


class Meter:
    def __init__(self, clock: Clock, likely_prompt: Tokens, max_tokens: int) -> None:
        self._clock, self._likely_prompt, self._max_tokens = clock, likely_prompt, max_tokens
        self._usage: dict[str, Any] = {}
        self._waived = False
        self._written: list[str] = []
        self._thought: list[str] = []
        self._searches = self._read_on_the_web = 0
        self._unseen_seconds = 0.0
        self._unseen_since: datetime | None = None
        self.is_exact = False

    def waive(self) -> None:
        """The model never took the call."""
        self._waived = self.is_exact = True

    def start_unseen_writing(self) -> None:
        self._unseen_since = self._clock.now()

    def read_message(self, body: bytes) -> None:
        with suppress(*_MALFORMED):
            self._note(from_json(body)["usage"], final=True)

    def read_events(self, lines: bytes) -> None:
        for event in events_in(lines):
            with suppress(*_MALFORMED):  # what cannot be read is left to the estimate
                self._read_event(from_json(event))

    def tokens(self) -> Tokens:
        if self._waived:
            return Tokens()
        reported = _reported(self._usage)
        known = reported if reported.prompt else self._likely_prompt
        known = known._replace(searches=reported.searches)
        if self.is_exact:
            return known.with_output(reported.output)
        known = known._replace(input=known.input + self._read_on_the_web, searches=self._searches)
        unseen = int((self._unseen_seconds + self._open_seconds()) * UNSEEN_TOKENS_PER_SECOND)
        thought = max(estimate_tokens("".join(self._thought)), unseen)
        written = estimate_tokens("".join(self._written)) + thought
        return known.with_output(max(reported.output, min(written, self._max_tokens)))

    def _read_event(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "content_block_delta":
                delta = event["delta"]
                self._written.append(str(delta.get("text") or delta.get("partial_json") or ""))
                self._thought.append(str(delta.get("thinking") or ""))
            case "content_block_start" if "thinking" in event["content_block"]["type"]:
                self.start_unseen_writing()  # what streams is a summary at most
            case "content_block_start" if event["content_block"]["type"].startswith("web_"):
                self._searches += event["content_block"]["type"] == "web_search_tool_result"
                self._read_on_the_web += PAGE_TOKENS
            case "content_block_stop":
                self._unseen_seconds += self._open_seconds()
                self._unseen_since = None
            case "message_start":
                self._note(event["message"]["usage"], final=False)
            case "message_delta":
                self._note(event["usage"], final=True)
            case "error" if not self._usage and not self._written:
                self.waive()

    def _note(self, usage: dict[str, Any], *, final: bool) -> None:
        self._usage |= {name: value for name, value in usage.items() if value}
        self.is_exact = final and "output_tokens" in usage

    def _open_seconds(self) -> float:
        since = self._unseen_since
        return max((self._clock.now() - since).total_seconds(), 0) if since else 0


def _reported(usage: dict[str, Any]) -> Tokens:
    written = _count(usage, "cache_creation_input_tokens")
    for_an_hour = _count(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
    return Tokens(
        input=_count(usage, "input_tokens"),
        output=_count(usage, "output_tokens"),
        cache_read=_count(usage, "cache_read_input_tokens"),
        cache_write_5m=max(written - for_an_hour, 0),
        cache_write_1h=for_an_hour,
        searches=_count(usage.get("server_tool_use"), "web_search_requests"),
    )


def _count(figures: Any, name: str) -> int:
    count = figures.get(name) if isinstance(figures, dict) else None
    return max(count, 0) if isinstance(count, int) else 0
