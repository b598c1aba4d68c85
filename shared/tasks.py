"""Small asyncio tools."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def until_tick(every: float) -> float:
    """Seconds to the next multiple of `every` on the host's clock.

    Waking is most of what a look costs an idle bot, so loops that look regularly wake together.
    """
    return every - time.monotonic() % every


async def cancel_and_wait(*tasks: asyncio.Task[Any]) -> None:
    """Cancel until it takes: on Python 3.11 `wait_for` can swallow a cancellation."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=1)


@asynccontextmanager
async def side_task(work: Coroutine[Any, Any, T]) -> AsyncIterator[asyncio.Task[T]]:
    """Run `work` beside the block, and no longer."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        await cancel_and_wait(task)
        if not task.cancelled():
            task.exception()  # the block had its chance to ask for it


class KeyedLocks:
    """A first-come, first-served lock for each key, kept only while someone wants it."""

    def __init__(self) -> None:
        self._locks: dict[str, asyncio.Lock] = {}
        self._wanted: Counter[str] = Counter()

    @asynccontextmanager
    async def hold(self, key: str) -> AsyncIterator[None]:
        self._wanted[key] += 1
        try:
            async with self._locks.setdefault(key, asyncio.Lock()):
                yield
        finally:
            self._wanted[key] -= 1
            if not self._wanted[key]:
                del self._wanted[key], self._locks[key]
