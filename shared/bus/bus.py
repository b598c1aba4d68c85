"""A service's connection to the bus: sending, subscribing, draining and health."""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, get_args, get_type_hints

import structlog
from faststream.redis import RedisBroker
from redis.exceptions import RedisError

from shared.bus.client import Client
from shared.bus.consumer import REDIS_AWAY, Consumer, Farewell, Handler
from shared.bus.link import Link
from shared.bus.patience import Patience
from shared.bus.subscription import Subscription
from shared.links import TCP_OPTIONS
from shared.messages.base import Message
from shared.streams import Service, Stream
from shared.tasks import cancel_and_wait, until_tick

log = structlog.get_logger()

_CONNECT_SECONDS = 10
_CONNECTIONS = 2000  # each question that waits for its reply holds one


class Bus(Client):
    def __init__(
        self, service: Service, broker: RedisBroker, redis: Any, instance: str, patience: Patience
    ) -> None:
        super().__init__(service, broker, redis, patience)
        self._instance = instance
        self._subscriptions: list[Subscription] = []
        self._listening = False
        self._redis_answers = True

    @classmethod
    @asynccontextmanager
    async def connect(
        cls, service: Service, url: str, password: str, instance: str, patience: Patience
    ) -> AsyncIterator["Bus"]:
        """Waits for Redis for as long as it takes."""
        broker = RedisBroker(
            url.replace("://", f"://{service}:{password}@", 1),
            # A timeout costs a task for each command. Keep-alive finds a dead link instead,
            # and a Redis that hangs shows as dead consumers.
            socket_timeout=None,
            socket_keepalive=True,
            socket_keepalive_options=TCP_OPTIONS,
            socket_connect_timeout=_CONNECT_SECONDS,
            max_connections=_CONNECTIONS,
            connection_class=Link,
            apply_types=False,
            # We parse, and it would build a model for each subscription. It takes None, untyped.
            serializer=None,  # type: ignore[arg-type]
            logger=logging.getLogger("bus"),  # its own logger prints in another format
            log_level=logging.DEBUG,
        )
        bus = cls(service, broker, await broker.connect(), instance, patience)
        try:
            while not await bus._reaches_redis():  # noqa: ASYNC110
                await asyncio.sleep(patience.first_pause)
            yield bus
        finally:
            await broker.stop()

    def subscribe(
        self,
        stream: Stream,
        *handlers: Handler,
        farewell: Farewell | None = None,
        limit: int = 1000,
    ) -> None:
        """A handler takes the messages that its first parameter is annotated with.

        What it returns is the reply. `limit` is how many messages may be in hand at once.
        """
        table = {kind: handler for handler in handlers for kind in _kinds(handler, stream)}
        if missing := set(stream.carries) - set(table):
            raise TypeError(f"nothing handles {sorted(kind.__name__ for kind in missing)}")
        consumer = Consumer(self, stream, table, farewell, limit)
        self._subscriptions.append(Subscription(consumer, self._instance))

    @asynccontextmanager
    async def consuming(self) -> AsyncIterator[None]:
        """On the way out, finishes what it holds. The rest stays pending for the next start."""
        for subscription in self._subscriptions:
            await subscription.start()
        for subscription in self._subscriptions:
            await subscription.listen()
        sweeper = asyncio.create_task(self._sweep())
        self._listening = True
        try:
            yield
        finally:
            self._listening = False
            await asyncio.gather(*(subscription.stop() for subscription in self._subscriptions))
            if self._in_hand():
                await asyncio.wait(self._in_hand(), timeout=self.patience.drain)
            await cancel_and_wait(sweeper, *self._in_hand())
            with suppress(RedisError, TimeoutError):
                async with asyncio.timeout(self.patience.reply):
                    for subscription in self._subscriptions:
                        await subscription.hand_back()

    @property
    def handled(self) -> int:
        return sum(each.consumer.handled for each in self._subscriptions)

    def dead_consumers(self) -> list[str]:
        watched = self._subscriptions if self._listening else []
        return [each.consumer.stream.name for each in watched if each.is_dead]

    def problem(self) -> str | None:
        return None if self._redis_answers else "Redis does not answer"

    def _in_hand(self) -> list[asyncio.Task[None]]:
        return [task for each in self._subscriptions for task in each.consumer.running.values()]

    async def _sweep(self) -> None:
        """Half as often while nothing waits, unless other workers watch for its signs of life."""
        is_watched = any(each.consumer.stream.has_many_consumers for each in self._subscriptions)
        is_calm = False
        while True:
            await asyncio.sleep(until_tick(self.patience.sweep_every * (2 if is_calm else 1)))
            try:
                streams = [each.consumer.stream.name for each in self._subscriptions]
                lengths = await self.lengths(streams)
                for subscription, length in zip(self._subscriptions, lengths, strict=True):
                    await subscription.sweep(length)
            except RedisError as error:
                is_calm = False
                self._note(error)
                for subscription in self._subscriptions:
                    subscription.excuse_silence()
            else:
                is_calm = not is_watched and not any(lengths)
                self._note(None)

    async def _reaches_redis(self) -> bool:
        try:
            await self.redis.ping()
        except REDIS_AWAY as error:
            self._note(error)
        else:
            self._note(None)
        return self._redis_answers

    def _note(self, error: RedisError | None) -> None:
        if error and self._redis_answers:
            log.warning("redis_away", error=type(error).__name__)
        elif not error and not self._redis_answers:
            log.info("redis_back")
        self._redis_answers = error is None


def _kinds(handler: Handler, stream: Stream) -> list[type[Message]]:
    first = next(iter(inspect.signature(handler).parameters))
    hint = get_type_hints(handler)[first]
    return [kind for kind in stream.carries if issubclass(kind, get_args(hint) or hint)]
