"""Runs work on the soul in one thread, so that writes never interleave or block the loop."""

import asyncio
import contextvars
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar

import structlog

from services.soulstore.custody import Custody
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.bus import TryLater
from shared.messages.base import Notice
from shared.profile import CHARACTER_KEY, PROFILE_KEY
from shared.runtime import Runtime
from shared.streams import SOUL_NOTICES
from shared.tickets import new_id

log = structlog.get_logger()

P = ParamSpec("P")
T = TypeVar("T")

_CANNOT_WRITE = "I can't write to my soul: {why}. What I should remember waits until I can."
_WRITES_AGAIN = "I can write to my soul again, and nothing was lost."


class Keeper:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._custody = Custody(runtime.home.soul, runtime.clock)
        self._thread = ThreadPoolExecutor(1)
        self._published: dict[str, str] = {}
        self._publishing = asyncio.Lock()
        self._trouble: dict[object, str] = {}  # by the kind of work that met it
        self.listeners: list[Callable[[], Awaitable[None]]] = []  # for when anything may differ

    def close(self) -> None:
        self._thread.shutdown()
        self._custody.close()

    async def open(self) -> None:
        """On a full disk this waits, where giving up would only mean a restart loop."""
        while True:
            with suppress(TryLater):
                await self.write(Soul.character)
                return await self.publish()
            await asyncio.sleep(self._runtime.bus.patience.longest_pause)

    def problem(self) -> str | None:
        return next((f"the soul cannot be written: {why}" for why in self._trouble.values()), None)

    async def read(self, work: Callable[Concatenate[Soul, P], T], *a: P.args, **k: P.kwargs) -> T:
        def under_lock() -> T:
            with suppress(sqlite3.Error), self._custody.held() as soul:
                return work(soul, *a, **k)
            with self._custody.held() as soul:  # once more, on a fresh index
                return work(soul, *a, **k)

        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, contextvars.copy_context().run, under_lock)

    async def write(self, work: Callable[Concatenate[Soul, P], T], *a: P.args, **k: P.kwargs) -> T:
        """A write that cannot be made now waits on its stream, and the owner is told."""
        kind = getattr(work, "__qualname__", None)
        try:
            result = await self.read(work, *a, **k)
        except (OSError, sqlite3.OperationalError, Unverified) as error:
            is_news, self._trouble[kind] = not self._trouble, _why(error)
            if is_news:
                log.exception("cannot_write")
                await self.tell_owner(
                    Notice(id=new_id(), text=_CANNOT_WRITE.format(why=_why(error)))
                )
            raise TryLater from None
        if self._trouble.pop(kind, None) and not self._trouble:
            await self.tell_owner(Notice(id=new_id(), text=_WRITES_AGAIN))
        return result

    async def tell_owner(self, notice: Notice) -> None:
        await self._runtime.bus.publish(SOUL_NOTICES, notice)

    async def publish(self) -> None:
        """Show the others what they need even while soulstore is down."""
        async with self._publishing:
            for key, view in (await self.read(_views)).items():
                if self._published.get(key) != view:
                    await self._runtime.bus.redis.set(key, view)
                    self._published[key] = view
        for listener in self.listeners:
            await listener()


def _why(error: Exception) -> str:
    if isinstance(error, Unverified):
        return f"{error} was changed from outside, and I have no sound copy of it"
    return str(getattr(error, "strerror", None) or error).lower()


def _views(soul: Soul) -> dict[str, str]:
    views = {CHARACTER_KEY: soul.character().model_dump_json()}
    with suppress(Unverified, ValueError):
        views[PROFILE_KEY] = soul.profile().model_dump_json()
    return views
