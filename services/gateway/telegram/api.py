"""The connection to the Bot API."""

from typing import Any

import aiogram
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import AiogramError
from aiogram.methods import Response, TelegramMethod
from aiogram.types import Message, User
from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

from shared.proxy import proxy_for

# aiogram wraps aiohttp's errors, but not those of its proxy library.
CALL_FAILED = (AiogramError, ProxyError, ProxyConnectionError, ProxyTimeoutError, OSError, EOFError)

_CALL_SECONDS = 30


class GetRawUpdates(TelegramMethod[list[dict[str, Any]]]):
    """`getUpdates` without parsing: aiogram refuses a whole batch over one unknown update."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int
    allowed_updates: list[str]


class _GetMe(TelegramMethod[User]):
    __returning__ = User
    __api_method__ = "getMe"


class Bot(aiogram.Bot):
    _as_user: User | None = None

    async def as_user(self) -> User:
        """In place of `me`, which in aiogram 3.34 insists on fields that an older server lacks."""
        self._as_user = self._as_user or await self(_GetMe())
        return self._as_user


# aiogram builds one of these classes for each call, unless something keeps it alive.
_RESPONSES = Response[Message], Response[bool], Response[list[dict[str, Any]]]


def open_bot(token: str, url: str) -> Bot:
    api = TelegramAPIServer.from_base(url)
    return Bot(token, session=AiohttpSession(proxy_for(url), api=api, timeout=_CALL_SECONDS))
