"""Keeps each conversation in Redis, changes it one step at a time, and wakes it when due."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

from redis.asyncio.client import Pipeline

from services.gateway.halts import why_halted
from services.gateway.turns.conversation import Conversation
from services.gateway.turns.drafts import Drafts
from services.gateway.turns.obstacles import explain
from services.gateway.turns.step import TURN_TIME, Step
from shared.bus import REDIS_AWAY, Delivery
from shared.messages.base import Chat
from shared.messages.soul import StartThread
from shared.messages.turns import Obstacle
from shared.profile import Profile
from shared.runtime import Runtime
from shared.streams import OUTBOX
from shared.tasks import KeyedLocks, cancel_and_wait
from shared.tickets import Ticket, new_id

_KEY = "gateway:conversations"
TOPICS_AT_ONCE = 4  # of a guest's chat or a group, so that it cannot take up every worker


class Conversations:
    def __init__(self, runtime: Runtime, drafts: Drafts) -> None:
        self._bus, self._clock, self._settings = runtime.bus, runtime.clock, runtime.settings
        self._drafts, self._standing, self._catch_up = drafts, runtime.standing, runtime.catch_up
        self._locks = KeyedLocks()
        self._alarms: dict[str, asyncio.Task[None]] = {}
        self._unfinished: dict[Chat, Ticket] = {}
        self._being_answered: dict[Chat, Conversation] = {}  # as last committed
        self._in_line: dict[Chat, None] = {}  # topics that wait for a place, the longest first
        self._draining = False

    async def get(self, chat: Chat) -> Conversation:
        return _parse(chat, await self._bus.redis.hget(_KEY, chat.key))

    async def known(self) -> list[Conversation]:
        stored = await self._bus.redis.hgetall(_KEY)
        return list(map(Conversation.model_validate_json, stored.values()))

    async def busy(self) -> list[Conversation]:
        return [each for each in await self.known() if each.running or each.waiting]

    def ticket_in_work(self, ticket_id: str) -> Ticket | None:
        """Without asking Redis, so it may have closed since the last step."""
        return next((each for each in self._unfinished.values() if each.id == ticket_id), None)

    @asynccontextmanager
    async def step(
        self, chat: Chat, delivery: Delivery | None = None, *, from_memory: bool = False
    ) -> AsyncIterator[Step]:
        """Whatever the step leaves due happens with it, and `delivery` is acknowledged by it.

        `from_memory` spares a read while a turn is being answered. It is only for a step that ends
        that turn: after a wipe, any other would bring back a turn that no worker has.
        """
        async with self._locks.hold(chat.key):
            try:
                known = self._being_answered.pop(chat, None)  # a step that fails leaves none
                if known and from_memory:
                    conversation, profile = known, Profile()  # it matters only for a new turn
                else:
                    conversation, profile = await self._read(chat)
                async with (delivery or self._bus).transaction() as transaction:
                    step = Step(
                        conversation, transaction, self._clock.now(), self._standing.current
                    )
                    yield step
                    self._advance(step, profile)
                    if conversation.person or conversation.last_record:  # not a stranger's
                        transaction.redis.hset(_KEY, chat.key, conversation.model_dump_json())
            except REDIS_AWAY:
                soon = self._clock.now() + timedelta(seconds=self._bus.patience.longest_pause)
                self._set_alarm(chat, soon)  # the step may have happened after all
                raise
            if conversation.answering:
                self._being_answered[chat] = conversation
            self._drafts.follow(chat, conversation.answering)
            is_held = not conversation.running and (chat in self._in_line or not self._opens_turns)
            self._set_alarm(chat, None if is_held else conversation.wakes_at)
            self._hold_its_place(conversation)
            following = next((each for each in self._in_line if each.id == chat.id), None)
            if following and not self._is_crowded(following):
                self._set_alarm(following, self._clock.now())

    async def resume(self) -> None:
        """At start. Time spent down counts against no turn, and what was blocked is tried."""
        for found in await self.busy():
            async with self.step(found.chat) as step:
                running = step.conversation.answering
                if running and running.ticket.deadline - step.now < TURN_TIME / 2:
                    step.withdraw_turn()
                step.conversation.not_before = None

    async def reconsider(self) -> None:
        """When guardian's standing changes."""
        for found in await self.busy():
            async with self.step(found.chat):
                pass

    async def drain(self, seconds: float) -> None:
        """Open no more turns, and give the running ones time to be delivered."""
        self._draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._unfinished:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)

    async def close(self) -> None:
        await cancel_and_wait(*self._alarms.values())

    @property
    def _opens_turns(self) -> bool:
        return self._standing.current.takes_turns and not self._draining

    async def _read(self, chat: Chat) -> tuple[Conversation, Profile]:
        profile, (stored, outgoing) = await self._catch_up(partial(_ask_about, chat))
        conversation = _parse(chat, stored)
        if conversation.running and conversation.running.ended and not outgoing:
            conversation.running = None  # its last word was set aside
        return conversation, profile or Profile()

    def _advance(self, step: Step, profile: Profile) -> None:
        conversation, person = step.conversation, step.conversation.next_speaker
        if (running := conversation.answering) and step.now >= running.ticket.deadline:
            text = explain(Obstacle.DEADLINE, running.ticket.person, self._settings)
            step.fail_turn(running, Obstacle.DEADLINE, text)
        if person and conversation.new_thread_after == 0 and not conversation.running:
            conversation.new_thread_after = conversation.last_answer = conversation.lingering = None
            conversation.was_asked = False
            step.record(StartThread(id=new_id(), person=person, chat=conversation.chat))
        standing = self._standing.current
        if not standing.is_halted:
            conversation.told_of_halt = False
        elif person and conversation.waiting and not conversation.told_of_halt:
            conversation.told_of_halt = True
            step.say(f"{why_halted(standing, person)} I'll answer afterwards.")
        chat = conversation.chat
        is_due = conversation.is_ready(step.now) and self._opens_turns
        if person and is_due and not person.is_owner and self._is_crowded(chat):
            self._in_line[chat] = None
            return
        self._in_line.pop(chat, None)
        if person and is_due:
            step.open_turn(person, profile.pins.get(person.id))
            self._hold_its_place(conversation)  # before the commit, or two would take one place

    def _hold_its_place(self, conversation: Conversation) -> None:
        if conversation.running:
            self._unfinished[conversation.chat] = conversation.running.ticket
        else:
            self._unfinished.pop(conversation.chat, None)

    def _is_crowded(self, chat: Chat) -> bool:
        others = (each for each in self._unfinished if each.id == chat.id and each != chat)
        return sum(1 for _ in others) >= TOPICS_AT_ONCE

    def _set_alarm(self, chat: Chat, moment: datetime | None) -> None:
        earlier = self._alarms.pop(chat.key, None)
        if earlier and earlier is not asyncio.current_task():
            earlier.cancel()
        if moment:
            self._alarms[chat.key] = asyncio.create_task(self._ring(chat, moment))

    async def _ring(self, chat: Chat, moment: datetime) -> None:
        await self._clock.sleep_until(moment)
        with suppress(*REDIS_AWAY):
            async with self.step(chat):
                pass


def _ask_about(chat: Chat, reads: Pipeline) -> None:
    reads.hget(_KEY, chat.key)
    reads.xlen(OUTBOX.name)


def _parse(chat: Chat, stored: bytes | str | None) -> Conversation:
    return Conversation.model_validate_json(stored) if stored else Conversation(chat=chat)
