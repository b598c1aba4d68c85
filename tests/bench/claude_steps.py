"""What a test can tell the stand-in Claude to do with a request."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(kw_only=True)
class Step:
    hold: asyncio.Event | None = None  # a stream pauses after two words; anything else, at once
    usage: Json = field(default_factory=dict)  # replaces the counted figures that it names
    delay: float = 0.0  # seconds before the first byte
    pace: float = 0.0  # seconds between words


@dataclass
class Say(Step):
    text: str
    thinking: str | None = None
    stop_reason: str = "end_turn"


@dataclass
class Call(Step):
    """Use a tool, and those in `also` with it. It thinks first, as the real models do."""

    tool: str
    input: Json = field(default_factory=dict)
    text: str | None = None
    thinking: str | None = "A tool will help here."
    also: Sequence[tuple[str, Json]] = ()
    stop_reason: str = "tool_use"


@dataclass
class Browse(Step):
    """Search the web, or with `fetch` read a page, then say `text` and cite the first of `urls`."""

    text: str
    urls: Sequence[str] = ("https://example.test/found",)
    fetch: bool = False
    stop_reason: str = "end_turn"
    then: tuple[str, Json] | None = None  # a tool of the bot's own to call afterwards


@dataclass
class Fail(Step):
    """An HTTP error. Its type follows from the status unless given."""

    status: int
    type: str | None = None
    message: str = "The stand-in was told to fail"
    retry_after: float | None = None


@dataclass
class Break(Step):
    """A stream that ends in an error event, a cut connection, an early end, or silence."""

    how: Literal["error", "cut", "eof", "stall"]
    after: str = "partial text"
