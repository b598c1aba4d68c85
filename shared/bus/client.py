"""The sending side of the bus."""

import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any, NewType, TypeVar

from faststream.redis import RedisBroker
from pydantic import BaseModel
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline
from structlog.contextvars import get_contextvars

from shared.bus.patience import Patience
from shared.messages.base import Message
from shared.streams import Service, Stream, dead_letters

Reply = TypeVar("Reply", bound=BaseModel)
Question = NewType("Question", str)  # the key under which its reply will come
NO_TURN = "-"
DEAD_LETTERS_KEPT = 1000


class NoReply(Exception):
    """The question stays on its stream, and may still take effect."""


class Transaction:
    """Messages and writes that happen together or not at all."""

    def __init__(self, client: "Client") -> None:
        self.redis: Pipeline = client.redis.pipeline()
        self._client = client
        self._messages: list[tuple[Stream, Message, dict[str, str]]] = []

    def publish(self, stream: Stream, message: Message, **headers: str) -> None:
        if type(message) not in stream.carries:
            raise TypeError(f"{stream.name} does not carry {type(message).__name__}")
        known = {"kind": type(message).__name__, "turn": get_contextvars().get("turn", NO_TURN)}
        self._messages.append((stream, message, known | headers))

    def bury(self, stream: Stream, kind: str, body: bytes, reason: str) -> None:
        """Keep a message of `stream` as a dead letter."""
        letter: Any = {"stream": stream.name, "kind": kind, "body": body, "reason": reason}
        name = dead_letters(self._client.service)
        self.redis.xadd(name, letter, maxlen=DEAD_LETTERS_KEPT, approximate=False)

    async def commit(self) -> None:
        pipeline: Any = self.redis  # FastStream is typed for an older redis-py
        for stream, message, headers in self._messages:
            await self._client.broker.publish(
                message.model_dump_json().encode(),
                stream=stream.name,
                maxlen=stream.keep,
                correlation_id=headers.pop("turn"),
                headers=headers,
                pipeline=pipeline,
            )
        await self.redis.execute()


class Client:
    def __init__(
        self, service: Service, broker: RedisBroker, redis: Redis, patience: Patience
    ) -> None:
        self.patience = patience
        self.service, self.broker, self.redis = service, broker, redis

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        transaction = Transaction(self)
        yield transaction
        await transaction.commit()

    async def publish(self, stream: Stream, message: Message, **headers: str) -> None:
        async with self.transaction() as transaction:
            transaction.publish(stream, message, **headers)

    async def ask(
        self, stream: Stream, message: Message, reply: type[Reply], seconds: float | None = None
    ) -> Reply:
        return await self.reply_to(await self.pose(stream, message), reply, seconds)

    async def pose(self, stream: Stream, message: Message) -> Question:
        """The first half of `ask`, for one who has other things to do before the reply."""
        question = secrets.token_hex(8)
        await self.publish(stream, message, question=question)
        return Question(stream.reply_key(question))

    async def reply_to(
        self, question: Question, reply: type[Reply], seconds: float | None = None
    ) -> Reply:
        popped = await self.redis.blpop([question], seconds or self.patience.reply)
        if not popped:
            raise NoReply
        return reply.model_validate_json(popped[1])

    async def lengths(self, streams: Iterable[str]) -> list[int]:
        """How many messages each stream holds that are not acknowledged yet."""
        pipeline = self.redis.pipeline(transaction=False)
        for stream in streams:
            pipeline.xlen(stream)
        return await pipeline.execute()
