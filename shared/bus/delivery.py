"""One entry of a stream, in a handler's hands."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pydantic import BaseModel

from shared.bus.client import Client, Transaction
from shared.messages.base import Message
from shared.streams import Stream

_REPLY_SECONDS = 30


@dataclass
class Delivery:
    client: Client
    stream: Stream
    id: str
    body: bytes
    headers: Mapping[str, str]
    settled: bool = False

    @property
    def age(self) -> float:
        """Seconds since Redis took it."""
        return time.time() - int(self.id.partition("-")[0]) / 1000

    def parse(self) -> Message:
        """Raises ValueError for anything that this stream does not carry."""
        for kind in self.stream.carries:
            if kind.__name__ == self.headers.get("kind"):
                return kind.model_validate_json(self.body)
        raise ValueError("unknown kind of message")

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        """What is done in here happens once: the acknowledgement is part of it."""
        async with self.client.transaction() as transaction:
            yield transaction
            # A stream has one group, so deleting here trims exactly what is acknowledged.
            transaction.redis.xack(self.stream.name, self.stream.consumer, self.id)
            transaction.redis.xdel(self.stream.name, self.id)
        self.settled = True

    async def settle(self, reply: BaseModel | None) -> None:
        if self.settled:
            return
        async with self.transaction() as transaction:
            if reply is not None and self.stream.answered and "question" in self.headers:
                key = self.stream.reply_key(self.headers["question"])
                transaction.redis.rpush(key, reply.model_dump_json())
                transaction.redis.expire(key, _REPLY_SECONDS)

    async def is_still_open(self) -> bool:
        """A transaction may have gone through although its connection broke."""
        if self.settled:
            return False
        return bool(await self.client.redis.xrange(self.stream.name, self.id, self.id))
