"""Builds a model's reply from its stream of events.

The SDK's own accumulator makes several typed objects for each word, which costs more than all the
rest of a turn. Blocks are kept as they came, since they have to go back unchanged.
"""

import itertools
import json
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Reply:
    blocks: dict[int, Json] = field(default_factory=dict)
    stop_reason: str | None = None  # stays None if the stream is cut short
    _arguments: dict[int, str] = field(default_factory=dict)

    def take(self, event: Json) -> None:
        match event["type"]:
            case "content_block_start":
                self.blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")

    @property
    def text(self) -> str:
        """Citations cut a sentence into blocks, while a search ends a paragraph."""
        runs = itertools.groupby(self.blocks.values(), lambda block: block["type"] == "text")
        return "\n\n".join("".join(b["text"] for b in run) for is_text, run in runs if is_text)

    @property
    def content(self) -> list[Json]:
        """As the API takes it back: with tools' arguments parsed, and no blank text."""
        for index, arguments in self._arguments.items():
            self.blocks[index]["input"] = _parsed(arguments)
        return [b for b in self.blocks.values() if b["type"] != "text" or b["text"].strip()]

    @property
    def tool_calls(self) -> list[Json]:
        return [block for block in self.content if block["type"] == "tool_use"]

    def _extend(self, index: int, delta: Json) -> None:
        block = self.blocks[index]
        match delta["type"]:
            case "text_delta" | "thinking_delta" | "signature_delta" as kind:
                name = kind.removesuffix("_delta")
                block[name] = (block.get(name) or "") + delta[name]
            case "citations_delta":
                block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
            case "input_json_delta":
                self._arguments[index] = self._arguments.get(index, "") + delta["partial_json"]


def _parsed(arguments: str) -> Json:
    """Arguments that make no sense count as none, so that the tool says what it needs."""
    try:
        parsed = json.loads(arguments)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
