"""Takes what was forgotten out of Redis: its dead letters, and its log on disk."""

import asyncio
import json
from collections.abc import Iterator, Set
from typing import Any

from redis.exceptions import ResponseError

from shared.bus import Bus
from shared.streams import Service, dead_letters


async def purge_redis(bus: Bus, traces: Set[str]) -> None:
    for stream in map(dead_letters, Service):
        letters: Any = await bus.redis.xrange(stream)
        for entry, letter in letters:
            if not traces.isdisjoint(_strings(letter[b"body"].decode(errors="replace"))):
                await bus.redis.xdel(stream, entry)
    while True:
        try:
            await bus.redis.bgrewriteaof()  # every message ever sent is in there until then
            return
        except ResponseError as error:
            if "in progress" not in str(error):
                raise
            await asyncio.sleep(0.1)


def _strings(value: Any) -> Iterator[str]:
    """Every string in `value`, and in the JSON that those strings hold."""
    if isinstance(value, str):
        yield value
        try:
            value = json.loads(value) if value.startswith("{") else None
        except (ValueError, RecursionError):
            return
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
