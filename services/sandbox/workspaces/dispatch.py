"""Files on their way to a chat. They wait in Redis, so only so many may."""

import asyncio

from redis.asyncio import Redis

from shared.messages.base import Attachment
from shared.streams import SANDBOX
from shared.transit import put_file

FILE_BYTES = 15 * 2**20
SCOPE_BYTES, ALL_BYTES = 2 * FILE_BYTES, 4 * FILE_BYTES


class Dispatch:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._lock = redis, asyncio.Lock()
        self._scopes: dict[str, str] = {}  # by key; gateway deletes one that it has delivered

    async def put(self, scope: str, name: str, content: bytes) -> Attachment | None:
        """None while too much is waiting."""
        async with self._lock:
            sizes = {key: await self._redis.strlen(key) for key in self._scopes}
            self._scopes = {key: whose for key, whose in self._scopes.items() if sizes[key]}
            own = sum(sizes[key] for key, whose in self._scopes.items() if whose == scope)
            if len(content) > min(SCOPE_BYTES - own, ALL_BYTES - sum(sizes.values())):
                return None
            file = await put_file(self._redis, SANDBOX, name, content)
            self._scopes[file.key] = scope
            return file
