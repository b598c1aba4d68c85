"""Integrity and identity on the bus, and the watch over the soul's folder."""

import asyncio
from contextlib import suppress

import structlog
from redis.exceptions import RedisError

from services.soulstore.integrity import identity, snapshots
from services.soulstore.integrity.disputes import caution, whereabouts
from services.soulstore.integrity.inspector import Inspector
from services.soulstore.keeper import Keeper
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.bus import Delivery, Handler, TryLater
from shared.messages import integrity
from shared.messages.base import Button
from shared.messages.integrity import Verdict
from shared.runtime import Runtime
from shared.soul_format.layout import CORE

log = structlog.get_logger()

WATCH_SECONDS = 3


class Integrity:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._clock, self._keeper = runtime.clock, keeper
        self._inspector = Inspector(runtime.home.soul)
        self._telling = asyncio.Lock()
        self.commands: tuple[Handler, ...] = (
            self.on_describe,
            self.on_change,
            self.on_repeat,
            self.on_settle,
            self.on_snapshot,
            self.on_list,
            self.on_restore,
        )

    async def watch(self) -> None:
        inspected = None
        while True:
            try:
                if (seen := await asyncio.to_thread(self._inspector.glance)) != inspected:
                    await asyncio.to_thread(self._inspector.segments.read)  # spares the lock
                    await self._keeper.write(self._inspector.inspect)
                    await self._keeper.publish()  # the command line may have written
                    inspected = seen
                await self._tell_news()
            except (TryLater, OSError, RedisError) as error:
                log.debug("inspection_postponed", error=type(error).__name__)
            await self._clock.sleep(WATCH_SECONDS)

    async def on_describe(self, _query: integrity.DescribeSoul, _: Delivery) -> integrity.Portrait:
        return await self._keeper.read(self._portrait)

    async def on_change(self, command: identity.Change, _: Delivery) -> Verdict:
        return await self._shown(await self._keeper.write(identity.change, command))

    async def on_repeat(self, _query: integrity.RepeatDisputes, _: Delivery) -> None:
        await self._keeper.write(self._inspector.repeat)
        await self._tell_news()

    async def on_settle(self, command: integrity.Settle, _: Delivery) -> Verdict:
        return await self._shown(await self._keeper.write(self._inspector.settle, command))

    async def on_snapshot(self, _command: integrity.TakeSnapshot, _: Delivery) -> Verdict:
        return await self._keeper.write(_take_snapshot)

    async def on_list(self, _query: integrity.ListSnapshots, _: Delivery) -> integrity.Snapshots:
        return integrity.Snapshots(kept=await self._keeper.read(snapshots.listed))

    async def on_restore(self, command: integrity.RestoreSnapshot, _: Delivery) -> Verdict:
        return await self._shown(await self._keeper.write(_restore_snapshot, command.id))

    def _portrait(self, soul: Soul) -> integrity.Portrait:
        disputed = tuple(soul.vault.ledger.disputes)
        with suppress(OSError):  # on a full disk a new dispute cannot be written down
            disputed = tuple(matter.name for matter in self._inspector.matters(soul))
        return identity.portrait(soul, disputed)

    async def _shown(self, verdict: Verdict) -> Verdict:
        await self._keeper.publish()
        return verdict

    async def _tell_news(self) -> None:
        async with self._telling:
            while news := self._inspector.news:
                await self._keeper.tell_owner(news[0])
                del news[0]


def _take_snapshot(soul: Soul) -> Verdict:
    try:
        taken = snapshots.take(soul, "manual")
    except Unverified as name:
        return Verdict(text=f"I took no snapshot: I have no sound copy of {name}. See /soul.")
    text = f"Took snapshot {taken}." if taken else "The newest snapshot has me as I am."
    return Verdict(text=text + caution(soul, *CORE))


def _restore_snapshot(soul: Soul, snapshot: str) -> Verdict:
    try:
        undo, kept = snapshots.restore(soul, snapshot)
    except snapshots.Refused as reason:
        return Verdict(text=f"{reason}. Nothing was changed.")
    buttons = (Button(label="Undo", action=f"{integrity.REWIND}:{undo}"),) if undo else ()
    text = f"Restored snapshot {snapshot}. My memories are untouched.{whereabouts(kept)}"
    return Verdict(text=text, buttons=buttons)
