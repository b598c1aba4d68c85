"""Bind each thinking block to everything before it, as the real API does."""

import hashlib
import json
from collections.abc import Iterator

from tests.bench.claude_rules import InvalidRequest, Json, blocks, turns


class Notary:
    """Signs thinking blocks and checks them when they come back.

    A signature has two halves. One covers the block and the prompt before it, other thinking left
    out. The other names the thinking block before it, so the oldest may go but a gap shows.
    """

    def __init__(self) -> None:
        self._signature_of_call: dict[str, str] = {}

    def sign(self, body: Json, thinking: str, tool_use_ids: list[str]) -> str:
        *_, (_, prefix, previous) = _walk(body)
        signature = f"{_seal(prefix, thinking)}.{previous}"
        self._signature_of_call |= dict.fromkeys(tool_use_ids, signature)
        return signature

    def check(self, body: Json) -> None:
        for block, prefix, previous in _walk(body):
            if block is None:
                continue
            seal, _, signed_after = block["signature"].partition(".")
            if seal != _seal(prefix, block["thinking"]) or previous not in ("", signed_after):
                raise InvalidRequest(
                    "Invalid `signature` in `thinking` block: the block, or the system prompt, "
                    "tools or messages before it, changed since it was generated"
                )
        self._check_running_turn(body)

    def _check_running_turn(self, body: Json) -> None:
        for role, content in reversed(turns(body["messages"])):
            if role == "user" and content[0]["type"] != "tool_result":
                return
            calls = (block["id"] for block in content if block["type"] == "tool_use")
            signed = {self._signature_of_call.get(call) for call in calls} - {None}
            if signed - {block.get("signature") for block in content}:
                raise InvalidRequest(
                    "`thinking` blocks of a running tool turn must be passed back unmodified"
                )


def _walk(body: Json) -> Iterator[tuple[Json | None, str, str]]:
    """Each thinking block, then None for the end, with the digest and the seal before it."""
    head = [
        list(map(_bare, part)) for part in (blocks(body.get("system")), body.get("tools") or [])
    ]
    digest, previous = hashlib.sha256(json.dumps(head, sort_keys=True).encode()), ""
    for message in body["messages"]:
        for block in blocks(message["content"]):
            if block["type"] == "thinking":
                yield block, digest.hexdigest(), previous
                previous = block["signature"].partition(".")[0]
            else:
                digest.update(json.dumps([message["role"], _bare(block)], sort_keys=True).encode())
    yield None, digest.hexdigest(), previous


def _bare(block: Json) -> Json:
    """A block without what the model never sees."""
    bare = {k: v for k, v in block.items() if k != "cache_control" and v is not None}
    if block.get("type") == "tool_result":
        bare["content"] = [_bare(inner) for inner in blocks(block.get("content"))]
    return bare


def _seal(prefix: str, thinking: str) -> str:
    return hashlib.sha256(json.dumps([prefix, thinking]).encode()).hexdigest()[:24]
