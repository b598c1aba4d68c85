"""Delivers messages, in order within a chat, and reports what arrived."""

import asyncio
from collections.abc import Callable
from functools import partial

import structlog

from services.gateway import reactions, set_aside
from services.gateway.channel import Channel, Channels, Undeliverable
from services.gateway.turns.conversations import Conversations
from shared.bus import REDIS_AWAY, Bus, Delivery, Transaction, TryLater
from shared.clock import Clock
from shared.messages.base import Attachment, Chat, Exchange
from shared.messages.chat import Outgoing
from shared.messages.soul import RecordExchange
from shared.streams import EVOLVER, OUTBOX
from shared.tasks import side_task
from shared.transit import get_file, is_from

log = structlog.get_logger()

_PARTS_SENT = "gateway:parts_sent"
_EXPIRED = "it waited too long for Telegram"


class Outbox:
    def __init__(
        self, bus: Bus, clock: Clock, channels: Channels, conversations: Conversations
    ) -> None:
        self._clock = clock
        self._redis, self._channels, self._conversations = bus.redis, channels, conversations
        # Also kept here, so that a retry while Redis is away sends nothing again.
        self._parts_sent: dict[str, int] = {}
        self._receipts: dict[str, list[object]] = {}
        self.after_delivery: Callable[[Chat], None] = lambda _: None

    async def on_outgoing(self, message: Outgoing, delivery: Delivery) -> None:
        if not message.not_after:
            await self._send(message, delivery)
        elif not self._is_stale(message):  # a flood wait may yet outlast it
            async with (
                side_task(self._send(message, delivery)) as sending,
                side_task(self._clock.sleep_until(message.not_after)) as expiry,
            ):
                await asyncio.wait([sending, expiry], return_when=asyncio.FIRST_COMPLETED)
                if sending.done():
                    sending.result()

    def _is_stale(self, message: Outgoing) -> bool:
        return bool(message.not_after and self._clock.now() >= message.not_after)

    async def _send(self, message: Outgoing, delivery: Delivery) -> None:
        shown = message
        if message.late and self._clock.now() > message.late.after:
            shown = message.model_copy(update={"text": f"{message.text}\n\n{message.late.note}"})
        failure = await self._deliver(shown, delivery)
        await self._report(message, delivery, failure)
        self._parts_sent.pop(delivery.id, None)
        self._receipts.pop(delivery.id, None)
        if not failure:
            self.after_delivery(message.chat)

    def apologise(self, message: Outgoing, transaction: Transaction) -> None:
        """For an answer that is set aside. The apology ends its turn instead."""
        if message.record and message.record.said and message.record.outcome != "undelivered":
            text = "I couldn't deliver my answer. Please ask again."
            record = _undelivered(message.record)
            place = message.model_dump(include={"chat", "reply_to", "draft"})
            transaction.publish(OUTBOX, Outgoing(**place, text=text, record=record))

    async def _report(self, message: Outgoing, delivery: Delivery, failure: str | None) -> None:
        async with self._conversations.step(message.chat, delivery) as step:
            step.transaction.redis.hdel(_PARTS_SENT, delivery.id)
            if message.attachment:
                step.transaction.redis.delete(message.attachment.key)
                if failure:
                    step.say(_not_sent(message.attachment, failure))
            if failure:
                set_aside.keep(step.transaction, message, failure)
            if not (exchange := message.record):
                return
            reactions.remember(exchange, self._receipts.get(delivery.id, ()), step.transaction)
            running = step.conversation.running
            if running and running.ticket.id == exchange.id:
                # With any edit that came while the answer was on its way.
                exchange = exchange.model_copy(update={"said": tuple(running.said)})
                step.conversation.running = None
            if failure:
                exchange = _undelivered(exchange)
            step.conversation.note_question(exchange)
            if exchange.said or exchange.reply:
                step.record(RecordExchange(exchange=exchange))

    async def _deliver(self, message: Outgoing, delivery: Delivery) -> str | None:
        """Returns why it could not be done. A retry or a restart skips the parts already sent."""
        try:
            channel = self._channels.of(message.chat)
            sends = [*await channel.prepare(message)]
            if self._is_stale(message):  # the host slept through a flood wait and the expiry
                raise TryLater
            if message.attachment:
                sends.append(partial(self._send_file, channel, message.chat, message.attachment))
            sent = await self._sent_already(delivery, of=len(sends))
            for number, send in enumerate(sends[sent:], sent + 1):
                self._receipts.setdefault(delivery.id, []).append(await send())
                self._parts_sent[delivery.id] = number
                if number < len(sends):
                    await self._redis.hset(_PARTS_SENT, delivery.id, number)
        except Undeliverable as refusal:
            log.warning("undeliverable", chat=message.chat.key, why=str(refusal))
            return str(refusal)
        except (TryLater, *REDIS_AWAY):
            raise
        except Exception as error:  # the conversation has to move on, whatever it was
            log.exception("undeliverable", chat=message.chat.key)
            return type(error).__name__
        log.info("delivered", chat=message.chat.key, parts=len(sends))
        return None

    async def _sent_already(self, delivery: Delivery, of: int) -> int:
        if delivery.id in self._parts_sent or of == 1:  # Redis never hears of a last part
            return self._parts_sent.get(delivery.id, 0)
        return int(await self._redis.hget(_PARTS_SENT, delivery.id) or 0)

    async def _send_file(self, channel: Channel, chat: Chat, attachment: Attachment) -> None:
        content = await get_file(self._redis, attachment)
        if content is None:
            raise Undeliverable(_EXPIRED)
        await channel.send_file(chat, attachment.name, content)


def _not_sent(file: Attachment, failure: str) -> str:
    why = _EXPIRED if failure == _EXPIRED else "Telegram did not take it"
    again = "/evolutions N sends it again" if is_from(EVOLVER, file) else "Please ask for it again"
    return f"I couldn't send {file.name}: {why}. {again}."


def _undelivered(exchange: Exchange) -> Exchange:
    return exchange.model_copy(update={"reply": "", "outcome": "undelivered"})
