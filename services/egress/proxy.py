"""The one thing that egress serves: a call to the Messages API, on a ticket."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from typing import Any

import structlog
from aiohttp import web
from redis.exceptions import RedisError

from services.egress.allowance import Need
from services.egress.budget import Budget
from services.egress.errors import Failure, Refused
from services.egress.meter import Meter
from services.egress.prices import Rate
from services.egress.purse import Claim, Purse
from services.egress.relay import Relay
from services.egress.screening import Request, known_headers, screen
from services.egress.upstream import Upstream, require_key
from shared.messages.guardian import ModelOverloaded
from shared.messages.spend import CALL_HEADER, Refusal
from shared.runtime import Runtime
from shared.streams import EGRESS, PULSES
from shared.tasks import cancel_and_wait
from shared.tickets import Ticket, TicketClosed, ticket_key
from shared.web import web_tools

log = structlog.get_logger()

ROUTER = "router"
Facts = dict[str, Any]  # for the call's one line in the log


class Proxy:
    def __init__(
        self,
        runtime: Runtime,
        rates: dict[str, Rate],
        budget: Budget,
        purse: Purse,
        upstream: Upstream,
    ) -> None:
        self._runtime, self._rates = runtime, rates
        self._budget, self._purse, self._upstream = budget, purse, upstream
        self._handlers: set[asyncio.Task[Any]] = set()

    async def handle(self, client: web.Request) -> web.StreamResponse:
        handler = asyncio.current_task()
        assert handler
        self._handlers.add(handler)
        relay = Relay(client, self._upstream)
        facts: Facts = {"status": "cancelled"}
        try:
            response = await self._serve(client, relay, facts)
            facts["status"] = response.status
            return response
        except Failure as failure:
            facts |= {"status": failure.status, "error": failure.kind, "because": str(failure)}
            return relay.fail(failure)
        except Exception as error:
            facts |= {"status": 500, "exc_info": error}
            return relay.fail(Failure(500, "egress failed; its log says where"))
        finally:
            self._handlers.discard(handler)
            log.info("call", **facts)

    async def drain(self, _: web.Application) -> None:
        if self._handlers:
            await asyncio.wait(self._handlers, timeout=self._runtime.bus.patience.drain)
        await cancel_and_wait(*self._handlers)

    async def _serve(self, client: web.Request, relay: Relay, facts: Facts) -> web.StreamResponse:
        ticket = await self._ticket(client)
        facts["turn"] = ticket.id
        if (client.method, client.path) != ("POST", "/v1/messages"):
            raise Refused(Refusal.NOT_ALLOWED, "egress passes only POST /v1/messages")
        require_key(self._runtime.settings)
        server_tools = partial(web_tools, ticket, settings=self._runtime.settings)
        headers = known_headers(client.headers)
        request = screen(await _read(client), self._rates, server_tools)
        purpose = ROUTER if client.headers.get(CALL_HEADER) == ROUTER else ticket.purpose
        rate = self._rates[request.model]
        need = Need(rate, request.likely_prompt, request.largest_prompt, request.max_tokens)
        claim = Claim(ticket, request.model, purpose, need)
        facts |= {"model": request.model, "purpose": purpose}
        call = self._call(claim, request, headers, relay, facts)
        try:
            return await self._runtime.tickets.while_open(ticket.id, call)
        except TicketClosed:
            raise Refused(Refusal.NO_TICKET, "the ticket closed during the call") from None
        finally:
            if relay.met_overload:
                with suppress(RedisError):
                    await self._runtime.bus.publish(
                        PULSES[EGRESS], ModelOverloaded(ticket=ticket.id)
                    )

    async def _ticket(self, client: web.Request) -> Ticket:
        given = re.fullmatch(r"Bearer ([!-~]+)", client.headers.get("authorization", ""))
        try:
            if given and (ticket := await self._open_ticket(given[1])):
                if self._runtime.standing.current.is_halted:
                    raise Refused(Refusal.HALTED, "guardian has halted the bot")
                return ticket
        except RedisError:
            raise Failure(503, "egress cannot check the ticket: Redis does not answer") from None
        raise Refused(Refusal.NO_TICKET, "the API key is not an open ticket")

    async def _open_ticket(self, ticket_id: str) -> Ticket | None:
        profile, [stored] = await self._runtime.catch_up(lambda r: r.get(ticket_key(ticket_id)))
        self._budget.follow(profile)
        return await self._runtime.tickets.if_open(stored)

    async def _call(
        self, claim: Claim, request: Request, headers: dict[str, str], relay: Relay, facts: Facts
    ) -> web.StreamResponse:
        try:
            grant = await self._purse.reserve(claim)
            if grant.max_tokens < request.max_tokens:
                facts["lowered_to"] = grant.max_tokens
            meter = Meter(self._runtime.clock, request.likely_prompt, grant.max_tokens)
            if not request.body.get("stream"):
                meter.start_unseen_writing()
            try:
                return await relay.carry(request.encode(grant.max_tokens), headers, meter)
            finally:
                claim.used = meter.tokens()
                usd = round(claim.need.rate.cost(claim.used), 6)
                facts |= {**claim.used._asdict(), "usd": usd, "estimated": not meter.is_exact}
        finally:
            self._purse.settle(claim)


async def _read(client: web.Request) -> bytes:
    try:
        return await client.read()
    except web.HTTPRequestEntityTooLarge:
        raise Failure(413, "the request is too large", "request_too_large") from None
