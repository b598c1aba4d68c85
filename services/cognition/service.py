"""Wires a worker together. Any worker can take any turn."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import structlog

from services.cognition.attachments.reader import Reader
from services.cognition.core.memory import Memory
from services.cognition.core.permissions import Permissions
from services.cognition.duties.orders import Orders
from services.cognition.opening import cue
from services.cognition.turn import Turn
from shared.bus import REDIS_AWAY, Delivery, Transaction
from shared.catalog import CatalogWatch
from shared.key_watch import KeyWatch
from shared.messages.mcp import SERVERS_KEY, Directory
from shared.messages.turns import (
    Answer,
    ContextReport,
    DescribeContext,
    ForTicket,
    Obstacle,
    TakeTurn,
    Unanswered,
)
from shared.model.client import Model
from shared.runtime import Runtime
from shared.streams import ANSWERS, DUTIES, TEST_TURNS, TURNS
from shared.tickets import TicketClosed

log = structlog.get_logger()


class Worker:
    def __init__(self, runtime: Runtime, model: Model, permissions: Permissions) -> None:
        self._runtime, self._model, self._memory = runtime, model, Memory(runtime)
        self._permissions, self._reader = permissions, Reader(runtime)

    async def take_turn(self, order: TakeTurn, delivery: Delivery) -> None:
        if outcome := await self._answer(order):
            async with delivery.transaction() as transaction:
                transaction.publish(ANSWERS, outcome)

    async def take_test_turn(self, order: TakeTurn, _: Delivery) -> Answer | Unanswered | None:
        """Guardian waits for this one, so it hears of a crash at once."""
        try:
            return await self._answer(order)
        except REDIS_AWAY:
            raise
        except Exception:
            log.exception("test_turn_failed")
            return Unanswered(ticket=order.ticket, obstacle=Obstacle.BROKEN)

    async def _answer(self, order: TakeTurn) -> Answer | Unanswered | None:
        tickets = self._runtime.tickets
        # First of all, so that soulstore works meanwhile. Words in a recording are not known yet.
        has_files = any(said.files for said in order.said)
        asked = None if has_files else await self._memory.ask(order.ticket, cue(order, order.said))
        if ticket := await tickets.get(order.ticket):
            turn = Turn(self._runtime, self._model, self._permissions, ticket, order)
            work = turn.take(self._memory, asked, self._reader)
            try:
                return await tickets.while_open(ticket.id, work)
            except TicketClosed:
                log.info("turn_withdrawn")
        return None

    async def describe(self, question: DescribeContext, _: Delivery) -> ContextReport | None:
        ticket = await self._runtime.tickets.get(question.ticket)
        return (await self._memory.weaver_for(ticket)).report() if ticket else None


def _give_up(order: ForTicket, transaction: Transaction) -> None:
    transaction.publish(ANSWERS, Unanswered(ticket=order.ticket, obstacle=Obstacle.BROKEN))


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    plugins, mcp = CatalogWatch(runtime), KeyWatch(runtime, SERVERS_KEY, Directory())
    permissions = Permissions(runtime, plugins, mcp)
    async with aclosing(Model(runtime)) as model, plugins.following(), mcp.following():
        worker, limit = Worker(runtime, model, permissions), runtime.settings.turns_per_worker
        on_order = Orders(runtime, model, permissions).on_order
        runtime.bus.subscribe(
            TURNS, worker.take_turn, worker.describe, on_order, farewell=_give_up, limit=limit
        )
        runtime.bus.subscribe(TEST_TURNS, worker.take_test_turn)
        runtime.bus.subscribe(DUTIES, on_order, limit=2)
        async with runtime.bus.consuming():
            yield
