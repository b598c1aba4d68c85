"""Wires soulstore together. It takes typed commands, never a path."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager

import structlog

from services.soulstore.keeper import Keeper
from services.soulstore.memory import conversations
from services.soulstore.profile_changes import ProfileChange, change_profile
from services.soulstore.soul import Soul, open_soul
from services.soulstore.vault.vault import SoulBusy
from shared.bus import Delivery
from shared.messages.soul import (
    Context,
    CorrectMessage,
    Done,
    GetContext,
    RecordExchange,
    StartThread,
)
from shared.runtime import Runtime
from shared.streams import SOUL_COMMANDS, SOUL_REQUESTS

log = structlog.get_logger()


class Handlers:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._runtime, self._keeper = runtime, keeper
        self._handled: deque[str] = deque(maxlen=1000)

    async def on_record(
        self, command: RecordExchange | CorrectMessage | StartThread, _: Delivery
    ) -> None:
        await self._keeper.write(conversations.record, command)
        self._handled.append(command.id)
        log.info("recorded", what=type(command).__name__)

    async def on_profile_change(self, command: ProfileChange, _: Delivery) -> Done:
        await self._keeper.write(change_profile, command)
        await self._keeper.publish()
        return Done()

    async def on_context(self, question: GetContext, _: Delivery) -> Context | None:
        ticket = await self._runtime.tickets.get(question.ticket)
        if ticket is None:
            return None
        await self._wait_for(ticket.follows)
        return await self._keeper.read(conversations.context_for, ticket)

    async def _wait_for(self, record: str | None) -> None:
        """The last turn's record comes on another stream, and may be a moment behind."""
        while record and record not in self._handled:
            if await self._keeper.read(lambda soul: soul.index.has(record)):
                return
            if self._keeper.problem() or not await self._runtime.bus.redis.xlen(SOUL_COMMANDS.name):
                return
            await asyncio.sleep(0.01)


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    with ExitStack() as stack:
        soul = await _open_when_free(runtime, stack)
        keeper = Keeper(runtime, soul, stack.enter_context(ThreadPoolExecutor(1)))
        runtime.checks.append(keeper.problem)
        await keeper.publish()
        handlers = Handlers(runtime, keeper)
        runtime.bus.subscribe(SOUL_COMMANDS, handlers.on_record, handlers.on_profile_change)
        runtime.bus.subscribe(SOUL_REQUESTS, handlers.on_context)
        async with runtime.bus.consuming():
            yield


async def _open_when_free(runtime: Runtime, stack: ExitStack) -> Soul:
    told = False
    while True:
        try:
            opening = open_soul(runtime.home.soul, runtime.clock)
            return await asyncio.to_thread(stack.enter_context, opening)
        except SoulBusy:
            if not told:
                log.warning("waiting_for_the_soul", why="another process holds it")
            told = True
            await asyncio.sleep(0.5)
