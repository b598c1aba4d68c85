"""The connection to the model's server, and the only code that touches the key."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp

from services.egress.errors import Refused
from shared.messages.spend import Refusal
from shared.proxy import proxy_for
from shared.settings import ANTHROPIC_URL, Settings

NEVER_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)

_TIMEOUT = aiohttp.ClientTimeout(connect=10, sock_read=600)  # the ticket's deadline bounds the rest
_KEEP_ALIVE_SECONDS = 60
_SHORTEST_SECRET = 8  # a local model's "key" may be a letter, which every error contains
_ERROR_EVENT = re.compile(rb'^data:.*"type": ?"error".*', re.MULTILINE)


class Upstream:
    def __init__(self, settings: Settings, session: aiohttp.ClientSession) -> None:
        key = settings.anthropic_api_key.get_secret_value() if settings.anthropic_api_key else ""
        self._session, self._url = session, f"{settings.anthropic_base_url}/v1/messages"
        self._secret = key.encode() if len(key) >= _SHORTEST_SECRET else None
        # A compressor may hold words back.
        self._headers = {"content-type": "application/json", "accept-encoding": "identity"}
        if key:
            self._headers["authorization"] = f"Bearer {key}"

    @classmethod
    @asynccontextmanager
    async def connect(cls, settings: Settings) -> AsyncIterator["Upstream"]:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_TIMEOUT,
            proxy=proxy_for(settings.anthropic_base_url),
        ) as session:
            yield cls(settings, session)

    async def post(self, body: bytes, headers: Mapping[str, str]) -> aiohttp.ClientResponse:
        return await self._session.post(
            self._url, data=body, headers={**headers, **self._headers}, allow_redirects=False
        )

    def scrub(self, error: bytes) -> bytes:
        return error.replace(self._secret, b"[secret]") if self._secret else error

    def scrub_events(self, lines: bytes) -> bytes:
        if self._secret and self._secret in lines:
            return _ERROR_EVENT.sub(lambda event: self.scrub(event[0]), lines)
        return lines


def require_key(settings: Settings) -> None:
    """Another server, such as a local model, may well do without."""
    if not settings.anthropic_api_key and settings.anthropic_base_url == ANTHROPIC_URL:
        raise Refused(
            Refusal.NO_KEY, "set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL to a local model"
        )
