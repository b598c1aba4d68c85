"""The owner's orders: pause, resume, roll back, restart and shut down."""

import asyncio
from contextlib import suppress

import structlog

from services.guardian.herald import Herald
from services.guardian.rollout import Rollout
from services.guardian.rules.roll import Roll
from shared.bus import REDIS_AWAY, Delivery, NoReply
from shared.messages.guardian import Acknowledged, Control, SnapshotNow
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import ANSWERS, OUTBOX, SOUL_CHORES, TURNS
from shared.tickets import new_id

log = structlog.get_logger()

_ORDERS_REMEMBERED = 20


class Controls:
    def __init__(self, runtime: Runtime, roll: Roll, herald: Herald, rollout: Rollout) -> None:
        self._bus, self._roll, self._herald = runtime.bus, roll, herald
        self._records, self._rollout = herald.records, rollout
        self._ordered = asyncio.Event()
        if self._records.under_way:
            self._ordered.set()
        if self._records.is_coming_back:
            self._records.is_coming_back = False
            herald.tell(f"Restarted. {herald.level_report()}")

    async def on_control(self, control: Control, _: Delivery) -> Acknowledged:
        records, switch = self._records, self._records.condition.switch
        if control.id in records.orders:
            return Acknowledged(text="I have that order already.")
        records.orders = [*records.orders, control.id][-_ORDERS_REMEMBERED:]
        log.warning("order", order=control.order)
        match control.order:
            case "pause":
                switch.paused = True
                text = f"{self._herald.level_report()} /resume lifts it."
            case "resume":
                records.ledger_doubted = False
                switch.resume(self._roll.largest_rss_mb)
                text = self._herald.level_report()
            case "rollback":
                text = self._rollout.roll_back("you asked for it")
            case order:
                if records.under_way != order:
                    records.under_way = order
                    self._ordered.set()
                doing = "Restarting" if order == "restart" else "Shutting down"
                text = f"{doing}, once the answers being written are out."
        await self._herald.announce()
        return Acknowledged(text=text)

    async def run(self) -> None:
        records = self._records
        while await self._ordered.wait():
            self._ordered.clear()
            await self._drain()
            if records.under_way == "shutdown":
                snapshot = await self._snapshot()
                records.parked = True
                self._herald.tell(f"Shut down, {snapshot}. Messages wait until /restart.")
            elif records.under_way == "restart":
                records.parked, records.epoch, records.is_coming_back = False, new_id(), True
            if not self._ordered.is_set():
                records.under_way = None
            await self._herald.announce()

    async def _drain(self) -> None:
        patience, streams = self._bus.patience, (TURNS.name, ANSWERS.name, OUTBOX.name)
        with suppress(TimeoutError, *REDIS_AWAY):
            async with asyncio.timeout(patience.drain):
                while True:
                    await asyncio.sleep(patience.first_pause)
                    if not any(await self._bus.lengths(streams)):
                        return

    async def _snapshot(self) -> str:
        with suppress(NoReply, *REDIS_AWAY):
            done = await self._bus.ask(SOUL_CHORES, SnapshotNow(trigger="shutdown"), Done)
            if not done.refusal:
                return "with a snapshot"
        return "but without a fresh snapshot"
