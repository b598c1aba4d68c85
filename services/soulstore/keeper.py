"""Runs work on the soul in one thread, so that writes never interleave or block the loop."""

import asyncio
import contextvars
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

import structlog

from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.bus import TryLater
from shared.profile import CHARACTER_KEY, PROFILE_KEY
from shared.runtime import Runtime

log = structlog.get_logger()

P = ParamSpec("P")
T = TypeVar("T")


class Keeper:
    def __init__(self, runtime: Runtime, soul: Soul, thread: ThreadPoolExecutor) -> None:
        self._runtime, self._soul, self._thread = runtime, soul, thread
        self._published: dict[Any, str] = {}
        self._trouble: str | None = None

    def problem(self) -> str | None:
        return self._trouble

    async def read(self, work: Callable[Concatenate[Soul, P], T], *a: P.args, **k: P.kwargs) -> T:
        context = contextvars.copy_context()
        return await asyncio.get_running_loop().run_in_executor(
            self._thread, lambda: context.run(work, self._soul, *a, **k)
        )

    async def write(self, work: Callable[Concatenate[Soul, P], T], *a: P.args, **k: P.kwargs) -> T:
        """A write that the disk refuses waits on its stream."""
        try:
            result = await self.read(work, *a, **k)
        except (OSError, sqlite3.OperationalError, Unverified) as error:
            if not self._trouble:
                log.exception("cannot_write")
            self._trouble = f"the soul cannot be written ({type(error).__name__})"
            raise TryLater from None
        self._trouble = None
        return result

    async def publish(self) -> None:
        """Show the others what they need even while soulstore is down."""
        views = await self.read(_views)
        for key, view in views.items():
            if self._published.get(key) != view:
                await self._runtime.bus.redis.set(key, view)
                self._published[key] = view


def _views(soul: Soul) -> dict[str, str]:
    views = {CHARACTER_KEY: soul.character().model_dump_json()}
    with suppress(Unverified, ValueError):
        views[PROFILE_KEY] = soul.profile().model_dump_json()
    return views
