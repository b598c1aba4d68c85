"""Carries one call to the model and its answer back, past the meter."""

from collections.abc import Mapping

import aiohttp
from aiohttp import web

from services.egress.errors import Failure
from services.egress.meter import Meter
from services.egress.upstream import NEVER_CONNECTED, Upstream
from shared.model.events import whole_lines

_PASSED_BACK = ("content-type", "request-id", "retry-after", "retry-after-ms", "x-should-retry")


class Relay:
    def __init__(self, client: web.Request, upstream: Upstream) -> None:
        self._client, self._upstream = client, upstream
        self._stream: web.StreamResponse | None = None
        self.met_overload = False  # the trouble was the model's, and not the request's

    async def carry(
        self, body: bytes, headers: Mapping[str, str], meter: Meter
    ) -> web.StreamResponse:
        """Cancelling this closes the connection upstream, which is what stops the model."""
        try:
            async with await self._upstream.post(body, headers) as answer:
                return await self._pass_back(answer, meter)
        except (aiohttp.ClientError, OSError) as error:
            self.met_overload = not isinstance(error, aiohttp.ClientConnectionResetError)
            if isinstance(error, NEVER_CONNECTED):
                meter.waive()
            # Only the type is told: the error's text may quote a proxy's password.
            status = 504 if isinstance(error, TimeoutError) else 502
            raise Failure(status, f"no answer from the model ({type(error).__name__})") from None

    def fail(self, failure: Failure) -> web.StreamResponse:
        """A stream that has begun is cut, because a clean end would pass for a whole answer."""
        if self._stream is None:
            return failure.response()
        if self._client.transport:
            self._client.transport.close()
        return self._stream

    async def _pass_back(self, answer: aiohttp.ClientResponse, meter: Meter) -> web.StreamResponse:
        headers = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
        if answer.status >= 300:
            meter.waive()
            self.met_overload = answer.status == 429 or answer.status >= 500
            if answer.status < 400:
                raise Failure(502, "the model's server redirects; check ANTHROPIC_BASE_URL")
            error = self._upstream.scrub(await answer.read())
            return web.Response(status=answer.status, body=error, headers=headers)
        if answer.content_type != "text/event-stream":
            meter.read_message(message := await answer.read())
            return web.Response(status=answer.status, body=message, headers=headers)
        self._stream = stream = web.StreamResponse(headers=headers)
        await stream.prepare(self._client)
        async for lines in whole_lines(answer.content.iter_any()):
            try:  # first, so that the worker reads them while we do
                await stream.write(self._upstream.scrub_events(lines))
            finally:  # they cost the same if it has gone
                meter.read_events(lines)
                self.met_overload |= b"\nevent: error" in b"\n" + lines
        await stream.write_eof()  # the worker need not wait for the bookkeeping
        return stream
