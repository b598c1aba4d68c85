"""Runs a stream's handlers: in order within a lane, with retries, then a dead letter."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import structlog
from pydantic import BaseModel
from redis import exceptions as redis_errors

from shared.bus.client import NO_TURN, Client, Transaction
from shared.bus.delivery import Delivery
from shared.messages.base import Message
from shared.streams import Stream
from shared.tasks import KeyedLocks

log = structlog.get_logger()

Handler = Callable[[Any, Delivery], Awaitable[BaseModel | None]]
Farewell = Callable[[Any, Transaction], None]  # tells the sender of a message that is set aside

REDIS_AWAY = (
    redis_errors.ConnectionError,
    redis_errors.TimeoutError,
    redis_errors.OutOfMemoryError,
)


class TryLater(Exception):
    """Nothing is wrong with the message. It waits, with its lane, for as long as it takes."""


class Consumer:
    def __init__(
        self,
        client: Client,
        stream: Stream,
        handlers: Mapping[type[Message], Handler],
        farewell: Farewell | None,
        limit: int,
    ) -> None:
        self.client, self.stream = client, stream
        self.running: dict[str, asyncio.Task[None]] = {}
        self._handlers, self._farewell = handlers, farewell
        self._limit, self._patience = limit, client.patience
        self._lanes = KeyedLocks()
        self._changed = asyncio.Event()
        self._closing = False
        self.handled = 0

    @property
    def room(self) -> int:
        return 0 if self._closing else max(self._limit - len(self.running), 0)

    def close(self) -> None:
        self._closing = True
        self._changed.set()

    async def wait_for_room(self) -> None:
        while not self.room and not self._closing:
            self._changed.clear()
            await self._changed.wait()

    def admit(self, delivery: Delivery, *, killed_its_process: bool = False) -> None:
        if delivery.id not in self.running:
            work = self._process(delivery, killed_its_process)
            task = self.running[delivery.id] = asyncio.create_task(work)
            task.add_done_callback(lambda _: self._forget(delivery))

    def _forget(self, delivery: Delivery) -> None:
        del self.running[delivery.id]
        self.handled += 1
        self._changed.set()

    async def _process(self, delivery: Delivery, killed_its_process: bool) -> None:
        structlog.contextvars.unbind_contextvars("turn")
        if (turn := delivery.headers.get("correlation_id", NO_TURN)) != NO_TURN:
            structlog.contextvars.bind_contextvars(turn=turn[:32])
        try:
            message = delivery.parse()
        except ValueError:
            await self._set_aside(delivery, None, "malformed")
            return
        async with self._lanes.hold(message.lane or delivery.id):
            if killed_its_process:
                await self._set_aside(delivery, message, "crashes")
            elif failure := await self._attempt(delivery, message):
                await self._set_aside(delivery, message, failure)

    async def _attempt(self, delivery: Delivery, message: Message) -> str | None:
        """Returns the name of the error, if the handler keeps raising one."""
        failures = 0
        for tries in itertools.count():
            try:
                if not tries or await delivery.is_still_open():
                    await delivery.settle(await self._handlers[type(message)](message, delivery))
                break
            except (TryLater, *REDIS_AWAY):
                pass
            except Exception as error:
                log.exception("handler_failed", stream=self.stream.name, entry=delivery.id)
                failures += 1
                if failures == self._patience.attempts:
                    return type(error).__name__
            await asyncio.sleep(self._patience.pause(tries))
        return None

    async def _set_aside(self, delivery: Delivery, message: Message | None, reason: str) -> None:
        log.error("dead_letter", stream=self.stream.name, entry=delivery.id, reason=reason)
        with suppress(*REDIS_AWAY):  # it stays pending, and the next sweep brings it back
            async with delivery.transaction() as transaction:
                kind = delivery.headers.get("kind", "")
                transaction.bury(self.stream, kind, delivery.body, reason)
                if message and self._farewell:
                    self._farewell(message, transaction)
