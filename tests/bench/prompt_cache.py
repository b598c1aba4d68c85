"""Measure a request in characters and simulate the prompt cache by prefix."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tests.bench.claude_rules import Json, blocks

LOOKBACK = 20  # blocks searched for an earlier entry, back from each breakpoint
MEDIA_CHARACTERS = 12_000  # a picture or a PDF is not billed by its bytes


@dataclass
class Size:
    """Characters of compact JSON, `cache_control` left out."""

    tools: int = 0
    system: int = 0
    messages: int = 0
    cache_read: int = 0  # served from the cache, given the request's own breakpoints
    cache_write: int = 0
    repeated: int = 0  # longest prefix sent before: the most that any breakpoints could save

    @property
    def total(self) -> int:
        return self.tools + self.system + self.messages


class PromptCache:
    def __init__(self, minimum: int = 2048, now: Callable[[], float] = time.monotonic) -> None:
        self.minimum = minimum  # shorter prefixes are not cached; about 512 tokens
        self._now = now
        self._entries: dict[bytes, tuple[float, int]] = {}  # prefix -> last use, lifetime
        self._seen: set[bytes] = set()

    def account(self, body: Json) -> Size:
        size, now = Size(), self._now()
        digest = hashlib.sha1(body["model"].encode(), usedforsecurity=False)
        prefixes: list[tuple[bytes, int]] = []
        breakpoints: dict[int, Json] = {}
        for section, context, block in _parts(body):
            bare = {key: value for key, value in block.items() if key != "cache_control"}
            text = json.dumps(bare, ensure_ascii=False, separators=(",", ":"))
            is_media = block.get("type") in ("image", "document")
            length = min(len(text), MEDIA_CHARACTERS) if is_media else len(text)
            setattr(size, section, getattr(size, section) + length)
            digest.update((context + text).encode(errors="replace"))
            if block.get("cache_control"):
                breakpoints[len(prefixes)] = block["cache_control"]
            prefixes.append((digest.digest(), size.total))
        if body.get("cache_control") and prefixes:
            breakpoints[len(prefixes) - 1] = body["cache_control"]

        size.repeated = max((end for key, end in prefixes if key in self._seen), default=0)
        self._seen.update(key for key, _ in prefixes)
        for index in breakpoints:
            for key, end in prefixes[max(0, index - LOOKBACK + 1) : index + 1]:
                used, lifetime = self._entries.get(key, (now, 0))
                if now - used < lifetime:
                    self._entries[key] = now, lifetime
                    size.cache_read = max(size.cache_read, end)
        for index, control in breakpoints.items():
            key, end = prefixes[index]
            if end >= self.minimum:
                self._entries[key] = now, 3600 if control.get("ttl") == "1h" else 300
                size.cache_write = max(size.cache_write, end - size.cache_read)
        return size


def measure(body: Json) -> Size:
    """A request's size, leaving no trace in any cache."""
    size = PromptCache().account(body)
    return Size(size.tools, size.system, size.messages)


def _parts(body: Json) -> Iterator[tuple[str, str, Json]]:
    """Each block in cache order, with the settings whose change would invalidate it."""
    for tool in body.get("tools") or []:
        yield "tools", "", tool
    for block in blocks(body.get("system")):
        yield "system", "", block
    effort = (body.get("output_config") or {}).get("effort")
    settings = json.dumps([body.get("tool_choice"), body.get("thinking"), effort])
    for message in body["messages"]:
        for block in blocks(message["content"]):
            yield "messages", settings + message["role"], block
