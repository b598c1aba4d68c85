"""Keeps each reminder's next moment on guardian's schedule, and rings it.

Guardian only says when to look. Whether anything is due is the soul's say, so a job that is stale
or comes twice rings nothing.
"""

import asyncio
from collections import deque
from datetime import UTC
from itertools import takewhile

from services.soulstore.keeper import Keeper
from services.soulstore.reminders import book
from services.soulstore.reminders.agenda import zone_of
from services.soulstore.soul import Soul
from shared.messages.base import Chat
from shared.messages.guardian import JobDue
from shared.messages.reminders import Reminder, ReminderDue
from shared.messages.schedule import REMINDER_JOB, CancelJob, Once, SetJob, Task
from shared.runtime import Runtime
from shared.streams import SOUL_JOBS, SOUL_REMINDERS


class Alarms:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._bus, self._settings, self._keeper = runtime.bus, runtime.settings, keeper
        self._set: dict[str, SetJob] = {}  # what guardian has been told
        self.lock = asyncio.Lock()  # so that nothing is cancelled while it rings

    async def update(self, *, afresh: bool = False) -> None:
        async with self.lock:
            known, wanted = {} if afresh else self._set, await self._keeper.read(self._jobs)
            if wanted != known:
                async with self._bus.transaction() as transaction:
                    for name in known.keys() - wanted.keys():
                        transaction.publish(SOUL_JOBS, CancelJob(name=name))
                    for job in (each for each in wanted.values() if known.get(each.name) != each):
                        transaction.publish(SOUL_JOBS, job)
            self._set = wanted

    async def ring(self, job: JobDue) -> None:
        async with self.lock:
            self._set.pop(job.name, None)
            if message := await self._keeper.read(self._due, job):
                # First, so that it rings even if the soul cannot be written. Gateway drops repeats.
                await self._bus.publish(SOUL_REMINDERS, message)
                await self._keeper.write(self._mark, message)
        await self.update()

    def _jobs(self, soul: Soul) -> dict[str, SetJob]:
        jobs = {}
        for each in book.held(soul):
            if moment := next(each.moments(zone_of(soul, each.person, self._settings)), None):
                name, chat = REMINDER_JOB + each.id, self._destination(soul, each)
                task = Task(purpose=each.kind, person=each.person, chat=chat, waits=False)
                jobs[name] = SetJob(
                    name=name,
                    when=Once(at=moment.astimezone(UTC)),
                    task=task if each.routine else None,
                    repeatable=True,
                )
        return jobs

    def _due(self, soul: Soul, job: JobDue) -> ReminderDue | None:
        """Of several moments that were missed, only the latest."""
        reminder = _find(soul, job.name.removeprefix(REMINDER_JOB))
        if not reminder:
            return None
        now, zone = soul.clock.now(), zone_of(soul, reminder.person, self._settings)
        passed = deque(takewhile(lambda each: each <= now, reminder.moments(zone)), maxlen=1)
        if not passed:
            return None
        chat = self._destination(soul, reminder)
        return ReminderDue(chat=chat, reminder=reminder, due=passed[0], ticket=job.ticket)

    def _mark(self, soul: Soul, message: ReminderDue) -> None:
        if reminder := _find(soul, message.reminder.id):  # unless it was forgotten just now
            rung = reminder.model_copy(update={"last": message.due})
            upcoming = next(rung.moments(zone_of(soul, rung.person, self._settings)), None)
            ended = None if upcoming else soul.clock.now()
            book.put(soul, "ring", "soulstore", rung.model_copy(update={"ended": ended}))

    def _destination(self, soul: Soul, reminder: Reminder) -> Chat:
        """The owner's follow the owner to another account."""
        chat, owner = reminder.chat, soul.last_profile().owner(self._settings)
        has_moved = reminder.person.is_owner and chat.id > 0 and chat.id != owner
        return Chat(id=owner or 0) if has_moved else chat


def _find(soul: Soul, reminder_id: str) -> Reminder | None:
    return next((each for each in book.held(soul) if each.id == reminder_id), None)
