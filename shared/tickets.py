"""A ticket is the authority for one turn. Gateway writes it; the others read it and obey."""

import asyncio
import secrets
from collections.abc import Coroutine
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from redis.asyncio import Redis
from redis.exceptions import RedisError

from shared.clock import Clock
from shared.messages.base import Chat, Hearsay, Person, Value
from shared.standing import StandingWatch
from shared.tasks import side_task

T = TypeVar("T")
WATCH_SECONDS = 0.25
BACKGROUND_SHARE = 0.2  # of a day's budget
JOURNAL_KEYS = "cognition:journal:*"  # what an unfinished turn has done, by its occasion
NOT_GRANTED = "This work may not use that tool."
EVOLUTION, TEST_TURN = "evolution", "test turn"  # the purposes that are no person's


class TicketClosed(Exception):
    pass


class Ticket(Value):
    id: str  # unguessable; also the id that follows the turn through the logs
    person: Person
    chat: Chat
    purpose: str
    cap_usd: float
    deadline: datetime
    follows: str | None = None  # the record that soulstore must have before it serves context
    occasion: str = ""  # the same for each ticket that is opened for the same messages
    hearsay: Hearsay | None = None  # the turn holds words that are not the person's own
    background: bool = False  # guardian opened it, and may suspend it
    tools: tuple[str, ...] | None = None  # the only ones that it may use
    release: str | None = None  # the evolved code that was live when it was opened

    @property
    def scope(self) -> str:
        return self.chat.scope(self.person)

    def allows(self, tool: str) -> bool:
        return self.tools is None or tool in self.tools

    @property
    def is_owners_own(self) -> bool:
        """The owner in private, where nobody else reads along or has a say."""
        return self.person.is_owner and self.chat.is_private

    @property
    def journal_key(self) -> str:
        return JOURNAL_KEYS.replace("*", self.occasion or self.id)

    @property
    def worker(self) -> str:
        """As the soul's ledger names it."""
        return f"cognition@{self.release or 'stock'}"


def new_id() -> str:
    return secrets.token_hex(8)


def ticket_key(ticket_id: str) -> str:
    return f"ticket:{ticket_id}"


class Tickets:
    def __init__(self, redis: Redis, clock: Clock, standing: StandingWatch) -> None:
        self._redis, self._clock, self._standing = redis, clock, standing

    async def get(self, ticket_id: str) -> Ticket | None:
        """The ticket, while it is open, before its deadline and not suspended."""
        return await self.if_open(await self._redis.get(ticket_key(ticket_id)))

    async def if_open(self, stored: bytes | str | None) -> Ticket | None:
        ticket = Ticket.model_validate_json(stored) if stored else None
        if (
            ticket
            and ticket.background
            and not (await self._standing.refresh()).continues_background
        ):
            return None
        return ticket if ticket and self._clock.now() < ticket.deadline else None

    async def while_open(self, ticket_id: str, work: Coroutine[Any, Any, T]) -> T:
        """Do `work`, unless the ticket closes first: then cancel it and raise `TicketClosed`."""
        async with side_task(work) as task:
            while not (await asyncio.wait([task], timeout=WATCH_SECONDS))[0]:
                with suppress(RedisError):  # a Redis that is away has not closed anything
                    if await self.get(ticket_id) is None:
                        raise TicketClosed
            return task.result()
