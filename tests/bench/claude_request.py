"""The record of one request to the stand-in Claude."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tests.bench.claude_rules import Json, blocks, output_format
from tests.bench.prompt_cache import Size


@dataclass
class Request:
    at: float  # time.monotonic() on arrival
    model: str
    body: Json = field(repr=False)
    headers: dict[str, str] = field(repr=False)  # names in lower case
    size: Size = field(default_factory=Size, repr=False)
    usage: Json = field(default_factory=dict, repr=False)  # what a whole answer reports
    error: str | None = None
    refused: bool = False  # by the rules, not by the script
    held: bool = False  # waiting for its step's `hold` right now
    finished: bool = False  # the server has done all that it meant to
    cancelled: bool = False  # the client hung up before that

    @property
    def is_classifier(self) -> bool:
        return output_format(self.body) is not None

    @property
    def is_coding(self) -> bool:
        return "changing your own code" in self.system

    @property
    def text(self) -> str:
        """Every string in the body."""
        return "\n".join(_strings(self.body))

    @property
    def system(self) -> str:
        return "\n".join(_texts(self.body.get("system")))

    @property
    def last_user_text(self) -> str:
        """The last text block of the last user message, or else of its tool results."""
        asked = [m["content"] for m in self.body["messages"] if m["role"] == "user"]
        content = blocks(asked[-1]) if asked else []
        results = [text for block in content for text in _texts(block.get("content"))]
        return (_texts(content) or results or [""])[-1]


def _texts(content: str | list[Json] | None) -> list[str]:
    return [block["text"] for block in blocks(content) if block["type"] == "text"]


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _strings(child)
