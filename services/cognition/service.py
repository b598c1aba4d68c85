"""Wires a worker together. Any worker can take any turn."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import structlog

from services.cognition.core.memory import Memory
from services.cognition.core.memory_tools import RECALL, REMEMBER
from services.cognition.model.client import Model
from services.cognition.turn import Turn
from shared.bus import Delivery, Transaction
from shared.messages.turns import (
    ContextReport,
    DescribeContext,
    ForTicket,
    Obstacle,
    TakeTurn,
    Unanswered,
)
from shared.runtime import Runtime
from shared.streams import ANSWERS, TURNS
from shared.tickets import TicketClosed

log = structlog.get_logger()

TOOLS = (REMEMBER, RECALL)


class Worker:
    def __init__(self, runtime: Runtime, model: Model) -> None:
        self._runtime, self._model, self._memory = runtime, model, Memory(runtime)

    async def take_turn(self, order: TakeTurn, delivery: Delivery) -> None:
        tickets = self._runtime.tickets
        if ticket := await tickets.get(order.ticket):
            turn = Turn(self._runtime, self._model, TOOLS, ticket, order)
            try:
                outcome = await tickets.while_open(ticket.id, turn.take(self._memory))
            except TicketClosed:
                log.info("turn_withdrawn")
                return
            async with delivery.transaction() as transaction:
                transaction.publish(ANSWERS, outcome)

    async def describe(self, question: DescribeContext, _: Delivery) -> ContextReport | None:
        ticket = await self._runtime.tickets.get(question.ticket)
        return (await self._memory.weaver_for(ticket, "")).report() if ticket else None


def _give_up(order: ForTicket, transaction: Transaction) -> None:
    transaction.publish(ANSWERS, Unanswered(ticket=order.ticket, obstacle=Obstacle.BROKEN))


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    async with aclosing(Model(runtime)) as model:
        worker, limit = Worker(runtime, model), runtime.settings.turns_per_worker
        runtime.bus.subscribe(
            TURNS, worker.take_turn, worker.describe, farewell=_give_up, limit=limit
        )
        async with runtime.bus.consuming():
            yield
