"""Asks soulstore for a turn's context, and does without when it is down."""

import structlog

from services.cognition.core.weaver import Weaver
from shared.bus import NoReply, Question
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

    async def ask(self, ticket_id: str, cue: str = "") -> Question:
        """Set soulstore to work on the context, with whatever `cue` brings to mind."""
        return await self._runtime.bus.pose(SOUL_REQUESTS, GetContext(ticket=ticket_id, text=cue))

    async def weaver_for(self, ticket: Ticket, *, asked: Question | None = None) -> Weaver:
        asked = asked or await self.ask(ticket.id)
        now = await self._runtime.local_time(ticket.person)
        context, remembers = await self._context(asked)
        return Weaver(context, ticket.person, now, remembers, in_group=not ticket.chat.is_private)

    async def _context(self, asked: Question) -> tuple[Context, bool]:
        bus, remembers = self._runtime.bus, True
        try:
            context = await bus.reply_to(asked, Context, self._patience)
        except NoReply:
            log.warning("no_memory")
            character = await read_character(bus.redis) or self._last_seen
            context, remembers = Context(character=character), False
        self._patience = None if remembers else _SECONDS_WHILE_DOWN
        self._last_seen = context.character
        return context, remembers
