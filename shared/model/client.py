"""Streams a call through egress, and tries again when that may help."""

import json
import ssl
from collections.abc import Callable
from typing import Any

import aiohttp
import anthropic
import httpx2
import structlog
from httpx_aiohttp.httpx2 import AiohttpTransport
from pydantic_core import to_json

from shared.links import watchful_socket
from shared.messages.spend import CALL_HEADER
from shared.messages.turns import Obstacle
from shared.model.events import events_in, whole_lines
from shared.model.failures import NoAnswer, Transient, failure
from shared.model.reply import Json, Reply
from shared.runtime import Runtime
from shared.tickets import Ticket
from shared.tiers import Tier

log = structlog.get_logger()

ATTEMPTS = 5
PAID_ATTEMPTS = 3  # one that breaks off costs money, so the turn does not wait for better times
LONGEST_RETRY_AFTER = 30
SILENCE_SECONDS = 120
_MAX_TOKENS = {Tier.LIGHT: 2000, Tier.STANDARD: 16_000, Tier.DEEP: 32_000}
_NO_ANSWER_YET = (None, "schema_enforcement_failed")


class Model:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        transport = AiohttpTransport(
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # egress is plain HTTP: load no roots
            client=_session,
        )
        self._sdk = anthropic.AsyncAnthropic(
            api_key="each call carries its ticket instead",
            base_url=runtime.settings.egress_url,
            max_retries=0,  # the SDK's retries miss a stream that breaks, and wait without limit
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=5),
            http_client=anthropic.DefaultAsyncHttpxClient(trust_env=False, transport=transport),
            open_telemetry=False,
        )

    async def aclose(self) -> None:
        await self._sdk.close()

    async def call(
        self, ticket: Ticket, tier: Tier, request: Json, on_text: Callable[[Reply], None]
    ) -> Reply:
        """A whole reply, or `NoAnswer`."""
        paid_for = 0
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return await self.call_once(ticket, tier, request, on_text)
            except Transient as error:
                log.warning("model_failed", attempt=attempt)
                paid_for += error.had_begun
                if paid_for == PAID_ATTEMPTS:
                    raise NoAnswer(Obstacle.BROKE_OFF) from None
                if attempt == ATTEMPTS or error.retry_after > LONGEST_RETRY_AFTER:
                    break
                pause = max(error.retry_after, self._runtime.bus.patience.pause(attempt))
                await self._runtime.clock.sleep(pause)
        raise NoAnswer(Obstacle.UNAVAILABLE)

    async def call_once(
        self,
        ticket: Ticket,
        tier: Tier,
        request: Json,
        on_text: Callable[[Reply], None] = lambda _: None,
        kind: str = "answer",
    ) -> Reply:
        reply = Reply()
        try:
            async with await self._open(ticket, tier, request, kind) as stream:
                await _read(stream.response, reply, on_text)
        except anthropic.APIStatusError as error:
            log.warning("model_refused", status=error.status_code, type=error.type)
            retry_after = error.response.headers.get("retry-after", "")
            raise failure(error.status_code, error.body, retry_after) from None
        except (anthropic.APIConnectionError, httpx2.TransportError, ValueError, LookupError):
            pass  # it is whole if it has its stop reason
        if reply.stop_reason in _NO_ANSWER_YET:
            raise Transient(had_begun=bool(reply.blocks))
        return reply

    async def _open(
        self, ticket: Ticket, tier: Tier, request: Json, kind: str
    ) -> anthropic.AsyncStream[Any]:
        model = self._runtime.settings.model_for(tier)
        # Small talk should not wait for thought, but only Haiku lets it be turned off.
        quick: Json = {"thinking": {"type": "disabled"}} if "haiku" in model else {}
        options: Json = {"max_tokens": _MAX_TOKENS[tier]} | (quick if tier is Tier.LIGHT else {})
        return await self._sdk.post(  # `messages.create` would copy the whole thread, in Python
            "/v1/messages",
            content=to_json({"model": model, "stream": True} | options | request),
            options={"headers": {"Authorization": f"Bearer {ticket.id}", CALL_HEADER: kind}},
            cast_to=object,
            stream=True,
            stream_cls=anthropic.AsyncStream[Any],
        )


def _session() -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=0,
        socket_factory=watchful_socket,  # which the SDK's own aiohttp client has no way to take
        use_dns_cache=False,  # a restarted egress may have another address
    )
    return aiohttp.ClientSession(connector=connector)


async def _read(response: httpx2.Response, reply: Reply, on_text: Callable[[Reply], None]) -> None:
    """`on_text` sees each block begin, and its words in the batches that they arrive in."""
    async for lines in whole_lines(response.aiter_bytes()):
        for event in (json.loads(each.decode()) for each in events_in(lines)):
            if event["type"] == "error":
                return
            if not reply.stop_reason:
                reply.take(event)
            if event["type"] == "content_block_start":
                on_text(reply)
        on_text(reply)
