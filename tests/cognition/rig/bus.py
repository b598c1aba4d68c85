"""The real bus, with its retries and transactions, over dictionaries in place of Redis."""

import asyncio
import secrets
from contextlib import asynccontextmanager

from faststream.redis import RedisBroker

from shared.bus import Bus, Delivery, Patience
from shared.streams import STREAMS, Service
from shared.tasks import cancel_and_wait

_STREAMS = {stream.name: stream for stream in STREAMS}


class MemoryRedis:
    def __init__(self):
        self.keys, self.replies = {}, {}

    async def get(self, key):
        value = self.keys.get(key)
        return value if isinstance(value, bytes | None) else value.model_dump_json().encode()

    async def set(self, key, value, **_):
        self.keys[key] = value

    async def delete(self, key):
        self.keys.pop(key, None)

    async def mget(self, keys, *more):
        return [await self.get(key) for key in ([keys, *more] if more else keys)]

    async def exists(self, *keys):
        return sum(key in self.keys for key in keys)

    async def blpop(self, keys, timeout):
        if keys[0] in self.replies:
            return keys[0], self.replies.pop(keys[0])
        return await asyncio.sleep(timeout)

    async def xrange(self, *_):
        return ["the entry that is not acknowledged yet"]

    def pipeline(self):
        return _Pipeline(self)


class _Pipeline:
    def __init__(self, redis):
        self._redis, self.effects = redis, []

    def rpush(self, key, reply):
        self.effects.append(lambda: self._redis.replies.update({key: reply}))

    def _unheeded(self, *_, **__):
        pass

    xack = xadd = xdel = expire = _unheeded

    async def execute(self):
        for effect in self.effects:
            effect()


class MemoryBus(Bus):
    def __init__(self, answer):
        """`answer` plays the other services: it returns the reply to a question, or None."""
        broker = RedisBroker(logger=None)  # never connected
        broker.publish = self._publish
        super().__init__(Service.COGNITION, broker, MemoryRedis(), "test", Patience())
        self._answer, self.sent = answer, []
        self.is_consuming = asyncio.Event()

    @asynccontextmanager
    async def consuming(self):
        self.is_consuming.set()
        try:
            yield
        finally:
            await cancel_and_wait(*self._in_hand())

    async def deliver(self, stream, message):
        """Waits until the worker is done with `message`, and returns its reply as JSON."""
        [consumer] = [s.consumer for s in self._subscriptions if s.consumer.stream is stream]
        question = secrets.token_hex(8)
        headers = {"kind": type(message).__name__, "question": question}
        delivery = Delivery(self, stream, f"0-{question}", message.model_dump_json(), headers)
        consumer.admit(delivery)
        await consumer.running[delivery.id]
        return self.redis.replies.pop(stream.reply_key(question), None)

    async def _publish(self, body, *, stream, headers, pipeline, **_):
        stream = _STREAMS[stream]
        assert stream.producer is self.service, f"Redis lets no worker write to {stream.name}"
        message = Delivery(self, stream, "", body, headers).parse()
        pipeline.effects.append(lambda: self.sent.append(message))
        if "question" in headers and (reply := self._answer(message)) is not None:
            pipeline.rpush(stream.reply_key(headers["question"]), reply.model_dump_json())
