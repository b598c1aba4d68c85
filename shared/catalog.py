"""What plugins offer just now. It is read in the background, so no turn waits for it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from redis.exceptions import RedisError

from shared.messages.plugins import PLUGINS_KEY, Catalog
from shared.runtime import Runtime


class CatalogWatch:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._stored: bytes | str | None = None
        self.last_seen = Catalog()
        self.listeners: list[Callable[[], None]] = []

    @property
    def sandbox_lives(self) -> bool:
        return self._stored is not None

    async def refresh(self) -> Catalog:
        stored = await self._runtime.bus.redis.get(PLUGINS_KEY)
        is_news, self._stored = stored != self._stored, stored
        if stored and is_news:
            # In the middle of an upgrade, the sandbox may write what this process cannot read.
            with suppress(ValueError):
                self.last_seen = Catalog.model_validate_json(stored)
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
            await asyncio.sleep(self._runtime.bus.patience.sweep_every)
            with suppress(RedisError):
                await self.refresh()
