"""A group has no drafts. There an answer grows in one message, which its last word takes over."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta

from redis.asyncio import Redis

from shared.tasks import side_task

_KEPT = timedelta(days=2)  # after which Telegram lets no bot delete it
_REMEMBERED = 200

# Sends a frame, or edits the given message into it. Returns the message's id.
Show = Callable[[int | None], Awaitable[int]]


@dataclass
class _Message:
    id: int | None = None
    text: str = ""
    closed: bool = False  # to further frames
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Growing:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._messages: dict[str, _Message] = {}

    def wants(self, chat: int, draft: int, text: str) -> bool:
        message = self._message(_key(chat, draft))
        return not message.closed and text != message.text

    async def grow(self, chat: int, draft: int, text: str, show: Show) -> None:
        """Raises what `show` raises."""
        async with side_task(self._grow(_key(chat, draft), text, show)) as growing:
            try:
                await asyncio.shield(growing)
            finally:  # at a shutdown too, or the next gateway would not know of the message
                await asyncio.wait([growing])

    def close(self, chat: int, draft: int) -> None:
        self._message(_key(chat, draft)).closed = True

    async def take_over(self, chat: int, draft: int) -> int | None:
        """The message's id, once no frame is on its way and none can follow."""
        key = _key(chat, draft)
        message = self._message(key)
        async with message.lock:
            message.closed = True
            return message.id or await self._stored(key)

    async def _grow(self, key: str, text: str, show: Show) -> None:
        message = self._message(key)
        async with message.lock:
            if not message.closed:
                known = message.id or await self._stored(key)
                message.id, message.text = await show(known), text
                if not known:
                    await self._redis.set(key, message.id, ex=_KEPT)

    async def _stored(self, key: str) -> int | None:
        return int(await self._redis.get(key) or 0) or None

    def _message(self, key: str) -> _Message:
        message = self._messages[key] = self._messages.pop(key, _Message())
        if len(self._messages) > _REMEMBERED:
            del self._messages[next(iter(self._messages))]
        return message


def _key(chat: int, draft: int) -> str:
    return f"gateway:growing:{chat}:{draft}"
