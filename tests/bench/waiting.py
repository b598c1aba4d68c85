"""Wait for a condition instead of sleeping."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any

_POLL_SECONDS = 0.02


async def until(condition: Callable[[], Any], timeout: float = 20, what: str = "") -> Any:
    """Poll a sync or async callable and return its first truthy value."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() >= deadline:
            awaited = what or getattr(condition, "__qualname__", repr(condition))
            raise AssertionError(f"waited {timeout} s for {awaited}; last saw {value!r}")
        await asyncio.sleep(_POLL_SECONDS)
