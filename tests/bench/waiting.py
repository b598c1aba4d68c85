"""Wait for a condition instead of sleeping."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


async def until(condition: Callable[[], Any], timeout: float = 20, what: str = "") -> Any:
    """Poll a sync or async callable and return its first truthy value."""
    began = time.monotonic()
    while True:
        asked = time.monotonic()
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if (now := time.monotonic()) >= began + timeout:
            awaited = what or getattr(condition, "__qualname__", repr(condition))
            raise AssertionError(f"waited {timeout} s for {awaited}; last saw {value!r}")
        # A long wait, or a dear condition, should leave the cores to what it is waiting for.
        pause = max((now - began) / 40, 3 * (now - asked), _SHORTEST_PAUSE)
        await asyncio.sleep(min(pause, _LONGEST_PAUSE))
