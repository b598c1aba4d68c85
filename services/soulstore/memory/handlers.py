"""Memory on the bus. Cognition's requests reach only the scope that their ticket names."""

import asyncio
import sqlite3
from collections import deque
from contextlib import closing, nullcontext, suppress
from weakref import WeakValueDictionary

import structlog

from services.soulstore.backups.archives import holding
from services.soulstore.keeper import Keeper
from services.soulstore.memory import context, conversations, facts, finding, forgetting
from services.soulstore.memory.database import Scrub
from services.soulstore.memory.traces import purge_redis
from services.soulstore.original import adoption
from shared.bus import Delivery, Handler, TryLater
from shared.messages import memory
from shared.messages.soul import Context, GetContext
from shared.runtime import Runtime
from shared.streams import SOUL_COMMANDS
from shared.tickets import NOT_GRANTED, WATCH_SECONDS, Ticket

log = structlog.get_logger()


class Memory:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._runtime, self._keeper, self._settings = runtime, keeper, runtime.settings
        self._handled: deque[str] = deque(maxlen=1000)
        self._awaited = WeakValueDictionary[str, asyncio.Event]()
        self.commands: tuple[Handler, ...] = (
            self.on_record,
            self.on_remember,
            self.on_list,
            self.on_find,
            self.on_list_turns,
            self.on_erase,
        )
        self.requests: tuple[Handler, ...] = self.on_context, self.on_recall, self.on_note

    async def on_record(self, command: conversations.Recording, _: Delivery) -> None:
        await self._keeper.write(conversations.record, command)
        self._handled.append(command.id)
        if recorded := self._awaited.get(command.id):
            recorded.set()
        log.info("recorded", what=type(command).__name__)

    async def on_remember(self, command: memory.Remember, _: Delivery) -> memory.Kept:
        return await self._keeper.write(facts.keep_for_person, command)

    async def on_list(self, query: memory.ListFacts, _: Delivery) -> memory.Known:
        return await self._keeper.read(facts.page, query)

    async def on_find(self, query: memory.FindToForget, _: Delivery) -> memory.Forgettable:
        if refusal := await self._keeper.read(forgetting.obstacle):
            nothing = memory.Selection(scope=query.scope, ids=())
            return memory.Forgettable(selection=nothing, refusal=refusal)
        return await self._keeper.read(finding.find, query)

    async def on_list_turns(self, query: memory.ListTurns, _: Delivery) -> memory.ListedTurns:
        return await self._keeper.read(finding.list_turns, query)

    async def on_erase(self, command: memory.Erase, delivery: Delivery) -> memory.Erased:
        selection, bus, home = command.selection, self._runtime.bus, self._runtime.home
        if await bus.redis.xrange(SOUL_COMMANDS.name, max=f"({delivery.id}", count=1):
            raise TryLater  # what came before it may be an edit of what it erases
        if refusal := await self._keeper.read(forgetting.obstacle):
            return memory.Erased(refusal=refusal)
        # Redis first: after a crash in between, the files still say what to look for.
        await purge_redis(bus, await self._keeper.read(forgetting.traces, selection))
        scrub = await self._keeper.write(forgetting.erase, selection)
        ids = selection.all_ids()
        backups, _ = await asyncio.gather(
            asyncio.to_thread(holding, home.backups, ids), self._see_through(scrub)
        )
        await self._keeper.read(facts.held, selection.scope)  # so that no command waits for that
        log.info("erased", records=len(ids))
        return memory.Erased(backups=backups, spared_original=(home.soul / adoption.KEPT).exists())

    async def _see_through(self, scrub: Scrub | None) -> None:
        with closing(scrub) if scrub else nullcontext():
            if scrub:
                await asyncio.to_thread(scrub.copy)  # and the soul serves every chat meanwhile
            # Also without one, so that the keeper sees a write that once failed go through.
            await self._keeper.write(forgetting.finish, scrub)

    async def on_context(self, question: GetContext, _: Delivery) -> Context | None:
        if ticket := await self._ticket(question.ticket):
            return await self._keeper.read(context.for_turn, ticket, question.text, self._settings)
        return None

    async def on_recall(self, question: memory.Recall, _: Delivery) -> memory.Recalled | None:
        if ticket := await self._ticket(question.ticket):
            if not ticket.allows("recall"):
                return memory.Recalled(passages=(), facts=())
            return await self._keeper.read(context.recall, ticket, question, self._settings)
        return None

    async def on_note(self, note: memory.Note, _: Delivery) -> memory.Kept | None:
        if ticket := await self._ticket(note.ticket):
            if not ticket.allows("remember"):
                return memory.Kept(refusal=NOT_GRANTED)
            try:
                return await self._keeper.read(facts.keep_for_model, ticket, note)
            except (OSError, sqlite3.OperationalError):  # it cannot wait: its ticket will close
                return memory.Kept(refusal="The soul cannot be written just now.")
        return None

    async def _ticket(self, ticket_id: str) -> Ticket | None:
        """Once the last turn's record is in: it comes on another stream, and may be behind."""
        ticket = await self._runtime.tickets.get(ticket_id)
        record = ticket and ticket.follows
        if not record or record in self._handled:
            return ticket
        # Asked only once: many turns asking again and again would crowd out the writes.
        recorded = self._awaited.setdefault(record, asyncio.Event())
        if await self._keeper.read(lambda soul: soul.index.has(record)):
            return ticket
        while ticket and not recorded.is_set():
            if self._keeper.problem() or not await self._runtime.bus.redis.xlen(SOUL_COMMANDS.name):
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(WATCH_SECONDS):
                    await recorded.wait()
            ticket = await self._runtime.tickets.get(ticket_id)
        return ticket
