"""Feeds a consumer: new entries through FastStream, abandoned ones by claiming them."""

import asyncio
import time
from contextlib import suppress
from typing import Any, Self

from faststream import AckPolicy
from faststream.redis import StreamSub
from faststream.redis.parser import BinaryMessageFormatV1
from redis.exceptions import ResponseError

from shared.bus.consumer import Consumer
from shared.bus.delivery import Delivery
from shared.bus.link import Link

_BLOCK_MS = 60_000
_READ_AHEAD = 50
_LOST_READ_MS = 1000  # ours, yet not running: the reply to the read never arrived
_PENDING_LISTED = 5000
_DEAF_SECONDS = 60
_HEAD_START = 0.001  # seconds


class _Unprefixed(StreamSub):
    def add_prefix(self, prefix: str) -> Self:
        """Our broker has none, and FastStream would make a deep copy twice for each message."""
        return self


class Subscription:
    def __init__(self, consumer: Consumer, instance: str) -> None:
        self.consumer, self._patience = consumer, consumer.client.patience
        self._redis = consumer.client.redis
        stream = consumer.stream
        self._stream, self._group = stream.name, str(stream.consumer)
        # A lone consumer keeps its name across restarts, and so finds its own unfinished work.
        self._name = instance if stream.has_many_consumers else self._group
        self._heard = time.monotonic()
        self._breaks_mended = -1
        self._recovered = (0, 0)  # the last entry that was claimed in place of a lost read
        self._held_up = False  # the reader is waiting, perhaps with entries in hand
        self._orphans_wait = False  # a dead worker's entries, for which there was no room
        self._reader = consumer.client.broker.subscriber(
            stream=_Unprefixed(
                stream.name,
                group=self._group,
                consumer=self._name,
                # What a worker reads ahead is kept from the other workers.
                max_records=1 if stream.has_many_consumers else _READ_AHEAD,
                polling_interval=_BLOCK_MS,
            ),
            ack_policy=AckPolicy.MANUAL,
            decoder=self._decode,
            no_reply=True,
        )
        self._reader(self._receive)

    async def start(self) -> None:
        try:
            await self._redis.xgroup_create(self._stream, self._group, id="0", mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise
        await self._reclaim(await self._pending(), own_idle_ms=0)

    async def listen(self) -> None:
        # FastStream gives Redis 3 s to answer, which a busy disk outlasts. Its reader goes on.
        with suppress(TimeoutError):
            await self._reader.start()

    async def stop(self) -> None:
        self.consumer.close()
        await self._reader.stop()

    async def hand_back(self) -> None:
        """After a clean stop, what is unfinished is free to take at once, and is no suspect."""
        pending = await self._pending()
        if ours := [e["message_id"] for e in pending if e["consumer"].decode() == self._name]:
            long_ago = int(self._patience.claim_after * 1000)
            await self._claim(ours, idle_ms=0, idle=long_ago, retrycount=0, justid=True)

    async def sweep(self, length: int) -> None:
        """`length` is the number of entries in the stream."""
        pending = await self._pending() if length else []
        if self.consumer.stream.has_many_consumers and (held := list(self.consumer.running)):
            await self._claim(held, idle_ms=0, justid=True)  # tells the others that we live
        elif survivors := [e["message_id"] for e in pending if self._is_cleared(e)]:
            await self._claim(survivors, idle_ms=0, retrycount=1, justid=True)
        await self._reclaim(pending, own_idle_ms=None if self._held_up else _LOST_READ_MS)
        if not self.consumer.room or length <= len(pending):
            self._heard = time.monotonic()

    def excuse_silence(self) -> None:
        self._heard = time.monotonic()

    @property
    def is_dead(self) -> bool:
        """Stopped, or leaving entries unread while it has room for them."""
        return not self._reader.running or time.monotonic() - self._heard > _DEAF_SECONDS

    def _is_cleared(self, entry: Any) -> bool:
        """It has been in hand for a whole sweep, so the earlier crashes were not its doing."""
        in_hand = entry["message_id"].decode() in self.consumer.running
        long_enough = entry["time_since_delivered"] >= self._patience.sweep_every * 1000
        return bool(in_hand and long_enough and entry["times_delivered"] > 1)

    async def _decode(self, message: Any) -> Delivery:
        return self._delivery(message.raw_message["message_ids"][0], message.body, message.headers)

    async def _receive(self, delivery: Delivery) -> None:
        self._heard = time.monotonic()
        self._held_up = True
        try:
            if (breaks := Link.breaks) != self._breaks_mended:
                await self._recover_before(delivery)
                self._breaks_mended = breaks
            if _position(delivery) > self._recovered:  # else that read was only late
                self.consumer.admit(delivery)
                # Its handler goes ahead of our next read. If all is quiet, it gets longer.
                await asyncio.sleep(_HEAD_START if len(self.consumer.running) == 1 else 0)
            await self.consumer.wait_for_room()
            while self._orphans_wait and self.consumer.room:  # or a backlog would starve them
                await self._reclaim(await self._pending(), own_idle_ms=None)
                await self.consumer.wait_for_room()
        finally:
            self._held_up = False

    async def _recover_before(self, delivery: Delivery) -> None:
        """What Redis gave to a connection that was already dead goes first, to keep the order."""
        if not self.consumer.stream.has_many_consumers:
            await self._reclaim(await self._pending(up_to=f"({delivery.id}"), own_idle_ms=0)

    def _delivery(self, entry: bytes, body: bytes, headers: dict[str, str]) -> Delivery:
        return Delivery(self.consumer.client, self.consumer.stream, entry.decode(), body, headers)

    async def _pending(self, up_to: str = "+") -> list[Any]:
        return await self._redis.xpending_range(
            self._stream, self._group, "-", up_to, _PENDING_LISTED
        )

    async def _claim(self, entries: list[Any], idle_ms: int, **options: Any) -> Any:
        where = self._stream, self._group, self._name
        return await self._redis.xclaim(*where, idle_ms, entries, **options)

    async def _reclaim(self, pending: list[Any], own_idle_ms: int | None) -> None:
        """Without `own_idle_ms`, it takes only the entries of others."""
        culprit_found = self._orphans_wait = False
        for entry in pending:
            ours = entry["consumer"].decode() == self._name
            idle_ms = own_idle_ms if ours else int(self._patience.claim_after * 1000)
            if (
                idle_ms is None
                or entry["message_id"].decode() in self.consumer.running
                or entry["time_since_delivered"] < idle_ms
            ):
                continue
            if not ours and not self.consumer.room:
                self._orphans_wait = True
                continue
            for entry_id, fields in await self._claim([entry["message_id"]], idle_ms):
                wire = (fields or {}).get(b"__data__", b"")
                delivery = self._delivery(entry_id, *BinaryMessageFormatV1.parse(wire))
                if ours:
                    self._recovered = max(self._recovered, _position(delivery))
                # Entries that only queued behind a fatal one were delivered just as often.
                fatal = entry["times_delivered"] >= self._patience.deliveries and not culprit_found
                culprit_found |= fatal
                self.consumer.admit(delivery, killed_its_process=fatal)


def _position(delivery: Delivery) -> tuple[int, int]:
    moment, _, sequence = delivery.id.partition("-")
    return int(moment), int(sequence)
