"""Follows a Redis key in the background, so that no turn waits for it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Generic, TypeVar

from redis.exceptions import RedisError

from shared.messages.base import Value
from shared.runtime import Runtime
from shared.tasks import until_tick

V = TypeVar("V", bound=Value)


class KeyWatch(Generic[V]):
    def __init__(self, runtime: Runtime, key: str, at_first: V) -> None:
        self._runtime, self._key = runtime, key
        self._stored: bytes | str | None = None
        self.last_seen = at_first
        self.listeners: list[Callable[[], None]] = []

    async def refresh(self) -> V:
        stored = await self._runtime.bus.redis.get(self._key)
        is_news, self._stored = stored != self._stored, stored
        if stored and is_news:
            # In the middle of an upgrade, its writer may write what this process cannot read.
            with suppress(ValueError):
                self.last_seen = self.last_seen.model_validate_json(stored)
            for listener in self.listeners:
                listener()
        return self.last_seen

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        await self.refresh()
        async with self._runtime.background(self._follow()):
            yield

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(until_tick(self._runtime.bus.patience.sweep_every))
            with suppress(RedisError):
                await self.refresh()
