"""Turns that nobody is waiting for, on guardian's background tickets.

They are kept apart from their chat's queue, so they show no draft and delay no answer.
"""

import asyncio
from contextlib import suppress
from datetime import datetime

import structlog

from services.gateway.access import Access
from services.gateway.turns.step import TURN_TIME, joined
from shared.bus import REDIS_AWAY, Transaction, TryLater
from shared.messages.base import Button, Chat, Exchange, Person, Said, Value
from shared.messages.chat import Late, Outgoing
from shared.messages.turns import Answer, Obstacle, TakeTurn, Unanswered
from shared.runtime import Runtime
from shared.streams import OUTBOX, TURNS
from shared.tickets import Ticket, ticket_key
from shared.tiers import Tier

log = structlog.get_logger()

SILENCE = "NOTHING_TO_SAY"  # an answer that holds this is not sent

_KEY = "gateway:errands"
_LOOK_EVERY_SECONDS = 5
_WHY_NOT = {
    Obstacle.HALTED: "background work is off just now",
    Obstacle.BUDGET: "today's budget is spent",
    Obstacle.SHARE: "today's budget for such work is spent",
    Obstacle.TURN_CAP: "it would cost more than it may",
    Obstacle.REFUSED: "the model declined",
    Obstacle.TOO_LONG: "it is more than the model can read",
    Obstacle.BROKEN: "something in me broke",
    Obstacle.DEADLINE: "no answer came in time",
}


class Excuse(Value):
    """What the chat is told if the work cannot be done."""

    what: str
    buttons: tuple[Button, ...] = ()

    def message(self, record: Exchange, obstacle: Obstacle, late: Late | None) -> Outgoing:
        why = _WHY_NOT.get(obstacle, "the model is out of reach")
        text = f"I couldn't run {self.what}: {why}."
        record = record.model_copy(update={"reply": text})
        return Outgoing(chat=record.chat, text=text, buttons=self.buttons, late=late, record=record)


class _Errand(Value):
    ticket: Ticket
    deadline: datetime
    excuse: Excuse
    late: Late | None


class Errands:
    def __init__(self, runtime: Runtime, access: Access) -> None:
        self._runtime, self._access, self._redis = runtime, access, runtime.bus.redis
        self._lock, self._begun = asyncio.Lock(), asyncio.Event()

    def begin(
        self, transaction: Transaction, ticket: Ticket, task: str, excuse: Excuse, late: Late | None
    ) -> None:
        """The answer goes to the ticket's chat and into its thread."""
        deadline = self._runtime.clock.now() + TURN_TIME
        errand = _Errand(ticket=ticket, deadline=deadline, excuse=excuse, late=late)
        order = TakeTurn(ticket=ticket.id, said=(Said(id=0, text=task),), pinned=Tier.STANDARD)
        transaction.redis.hset(_KEY, ticket.id, errand.model_dump_json())
        transaction.publish(TURNS, order, turn=ticket.id)
        self._begun.set()
        log.info("errand_begun", turn=ticket.id, purpose=ticket.purpose)

    async def end(self, outcome: Answer | Unanswered) -> None:
        """Only the first outcome for a ticket counts."""
        async with self._lock:
            if not (stored := await self._redis.hget(_KEY, outcome.ticket)):
                return
            errand = _Errand.model_validate_json(stored)
            ticket, message = errand.ticket, self._last_word(errand, outcome)
            async with self._runtime.bus.transaction() as transaction:
                _close(ticket, transaction)
                if message and await self._access.is_welcome(ticket.person, ticket.chat):
                    transaction.publish(OUTBOX, message, turn=ticket.id)
            log.info("errand_ended", turn=ticket.id, spoke=bool(message))

    async def stop(self, chat: Chat, person: Person, transaction: Transaction) -> bool:
        """The person's own in that chat, or all of them for its host. False if there is none."""
        here = [each.ticket for each in await self._under_way() if each.ticket.chat == chat]
        theirs = [ticket for ticket in here if person.is_host or ticket.person.id == person.id]
        for ticket in theirs:
            _close(ticket, transaction)
        return bool(theirs)

    async def watch(self) -> None:
        """Gives up on those that no worker will answer. With none under way, it only waits."""
        while True:
            await self._runtime.clock.sleep(_LOOK_EVERY_SECONDS)
            was_busy = self._begun.is_set()  # and its transaction may still be on its way
            self._begun.clear()
            with suppress(TryLater, *REDIS_AWAY):
                if not await self._look() and not was_busy:
                    await self._begun.wait()

    async def _under_way(self) -> list[_Errand]:
        return list(map(_Errand.model_validate_json, (await self._redis.hgetall(_KEY)).values()))

    async def _look(self) -> bool:
        errands = await self._under_way()
        for errand in errands:
            ticket = errand.ticket.id
            if self._runtime.clock.now() >= errand.deadline:
                await self.end(Unanswered(ticket=ticket, obstacle=Obstacle.DEADLINE))
            elif not await self._runtime.tickets.get(ticket):
                await self.end(Unanswered(ticket=ticket, obstacle=Obstacle.HALTED))
        return bool(errands)

    def _last_word(self, errand: _Errand, outcome: Answer | Unanswered) -> Outgoing | None:
        ticket, now = errand.ticket, self._runtime.clock.now()
        record = Exchange(
            id=ticket.id, at=now, person=ticket.person, chat=ticket.chat, said=(), reply=""
        )
        if isinstance(outcome, Unanswered):
            if outcome.obstacle is Obstacle.EMPTY:  # a model's other way of saying nothing
                return None
            return errand.excuse.message(record, outcome.obstacle, errand.late)
        if SILENCE in outcome.text or not outcome.text.strip():
            return None
        return Outgoing(
            chat=ticket.chat,
            text=joined(outcome.text, outcome.remark),
            late=errand.late,
            markdown=True,
            record=record.model_copy(update={"reply": outcome.text, "tier": outcome.route.tier}),
        )


def _close(ticket: Ticket, transaction: Transaction) -> None:
    transaction.redis.hdel(_KEY, ticket.id)
    transaction.redis.delete(ticket_key(ticket.id))
