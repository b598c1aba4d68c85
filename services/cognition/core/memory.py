"""Asks soulstore for a turn's context, and does without when it is down."""

import asyncio

import structlog

from services.cognition.core.weaver import Weaver
from shared.bus import NoReply
from shared.messages.soul import Character, Context, GetContext
from shared.profile import read_character
from shared.runtime import Runtime
from shared.streams import SOUL_REQUESTS
from shared.tickets import Ticket

log = structlog.get_logger()

_SECONDS_WHILE_DOWN = 1.5


class Memory:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._last_seen = Character()
        self._patience: float | None = None

    async def weaver_for(self, ticket: Ticket, text: str) -> Weaver:
        (context, remembers), now = await asyncio.gather(
            self._context(ticket, text), self._runtime.local_time(ticket.person)
        )
        return Weaver(context, ticket.person, now, remembers, in_group=not ticket.chat.is_private)

    async def _context(self, ticket: Ticket, text: str) -> tuple[Context, bool]:
        bus, remembers = self._runtime.bus, True
        question = GetContext(ticket=ticket.id, text=text)
        try:
            context = await bus.ask(SOUL_REQUESTS, question, Context, self._patience)
        except NoReply:
            log.warning("no_memory")
            character = await read_character(bus.redis) or self._last_seen
            context, remembers = Context(character=character), False
        self._patience = None if remembers else _SECONDS_WHILE_DOWN
        self._last_seen = context.character
        return context, remembers
