"""Serves the owner's MCP servers to a turn, on its ticket's authority and the owner's button."""

import asyncio
from contextlib import suppress

import structlog

from services.egress.mcp import wording
from services.egress.mcp.records import Records, token_of
from services.egress.mcp.server import Server
from shared.bus import Delivery
from shared.messages.mcp import (
    CALL_WAIT,
    OUTCOME_UNKNOWN,
    SERVERS_KEY,
    CallMcpTool,
    Directory,
    Entry,
    Listing,
    ListMcpTools,
    McpWord,
    ShowMcpServers,
    Stage,
)
from shared.runtime import Runtime
from shared.streams import MCP_COMMANDS, MCP_REQUESTS, MCP_WORDS
from shared.tickets import WATCH_SECONDS, Ticket, TicketClosed

log = structlog.get_logger()

_LOOKS = 12  # for the owner's button, before the turn has to ask again
_REFUSED = "That MCP server is not open to this turn."
_CUT_OFF = Stage(name="failed", text=f"The call was cut off. {OUTCOME_UNKNOWN}")


async def serve_mcp(runtime: Runtime) -> None:
    """It contacts no server."""
    bus, records = runtime.bus, Records(runtime)
    handlers = Handlers(runtime, records)
    bus.subscribe(MCP_REQUESTS, handlers.on_list, handlers.on_call, limit=32)
    bus.subscribe(MCP_COMMANDS, handlers.on_show, records.on_decision)
    entries = (Entry(name=each.name, about=each.about) for each in runtime.settings.mcp_servers)
    await bus.redis.set(SERVERS_KEY, Directory(servers=tuple(entries)).model_dump_json())


class Handlers:
    def __init__(self, runtime: Runtime, records: Records) -> None:
        self._runtime, self._records = runtime, records
        listed = runtime.settings.mcp_servers
        self._servers = {each.name: Server(each, runtime.clock) for each in listed}

    async def on_show(self, order: ShowMcpServers, delivery: Delivery) -> None:
        listings = await asyncio.gather(*(server.listing() for server in self._servers.values()))
        text = "\n\n".join(map(wording.state, self._servers, listings)) or wording.NO_SERVERS
        async with delivery.transaction() as transaction:
            transaction.publish(MCP_WORDS, McpWord(chat=order.chat, text=text))

    async def on_list(self, request: ListMcpTools, _: Delivery) -> Listing:
        if ticket := await self._admit(request):
            with suppress(TicketClosed):
                listing = self._listing(request.server, ticket)
                return await self._runtime.tickets.while_open(ticket.id, listing)
        return Listing(problem=_REFUSED)

    async def on_call(self, call: CallMcpTool, delivery: Delivery) -> Stage:
        if delivery.age < CALL_WAIT and (ticket := await self._admit(call)):
            with suppress(TicketClosed):
                return await self._runtime.tickets.while_open(ticket.id, self._step(call, ticket))
        return Stage(name="failed", text=_REFUSED)

    async def _admit(self, request: ListMcpTools | CallMcpTool) -> Ticket | None:
        ticket = await self._runtime.tickets.get(request.ticket)
        is_halted = (await self._runtime.standing.refresh()).is_halted
        if ticket and ticket.is_owners_own and not is_halted and request.server in self._servers:
            return ticket if ticket.allows(f"mcp_{request.server}") else None
        return None

    async def _listing(self, server: str, ticket: Ticket) -> Listing:
        listing = await self._servers[server].recent_listing()
        if not ticket.background:
            return listing
        # Nobody is there to ask.
        return listing.model_copy(update={"tools": tuple(t for t in listing.tools if t.read_only)})

    async def _step(self, call: CallMcpTool, ticket: Ticket) -> Stage:
        token = token_of(call, ticket)
        stage = await self._records.stage(token, ticket)
        if stage is None:
            return await self._begin(token, call, ticket)
        if stage.name == "approved":
            await self._records.note(token, _CUT_OFF)  # the yes is used up, whatever happens now
            return await self._make(token, call, read_only=False)
        for _ in range(_LOOKS):
            if stage.name != "asked":
                break
            await asyncio.sleep(WATCH_SECONDS)
            stage = await self._records.stage(token, ticket) or stage
        return stage

    async def _begin(self, token: str, call: CallMcpTool, ticket: Ticket) -> Stage:
        listing = await self._listing(call.server, ticket)
        tool = next((tool for tool in listing.tools if tool.name == call.tool), None)
        if tool is None:
            return Stage(name="failed", text=listing.problem or "There is no such tool.")
        if tool.read_only:
            return await self._make(token, call, read_only=True)
        return await self._records.ask(token, call, ticket)

    async def _make(self, token: str, call: CallMcpTool, *, read_only: bool) -> Stage:
        log.info("mcp_call", server=call.server, tool=call.tool)
        stage = await self._servers[call.server].call(call.tool, call.arguments)
        await self._records.note(token, stage, read_only=read_only)
        return stage
