"""The bot's one clock. It fires each job once, across restarts and clock changes."""

from contextlib import suppress
from datetime import datetime, timedelta

import structlog

from services.guardian.herald import Herald
from services.guardian.rules.timing import Job
from shared.bus import REDIS_AWAY, Delivery, Transaction
from shared.messages.guardian import JobDue, WantJobs
from shared.messages.schedule import CancelJob, CloseTicket, Once, Opened, OpenTicket, SetJob, Task
from shared.runtime import Runtime
from shared.streams import SOUL_CHORES
from shared.tickets import BACKGROUND_SHARE, Ticket, new_id, ticket_key

log = structlog.get_logger()

_LOOK_EVERY_SECONDS = 5
_TASK_TIME = timedelta(hours=2)  # long enough to sit out a spell of RESTRICTED
_TICKET_OF = "guardian:ticket:"
_FIRING_REMEMBERED = timedelta(days=3)


class Schedule:
    def __init__(self, runtime: Runtime, herald: Herald) -> None:
        self._runtime, self._herald, self._jobs = runtime, herald, herald.records.jobs

    async def on_set(self, order: SetJob, _: Delivery) -> None:
        known = self._jobs.get(order.name)
        if not known or known.order != order:
            fired = known.fired if known else []
            self._jobs[order.name] = Job(order=order, since=self._runtime.clock.now(), fired=fired)
        await self._herald.announce()

    async def on_cancel(self, order: CancelJob, _: Delivery) -> None:
        self._jobs.pop(order.name, None)
        await self._herald.announce()

    async def on_open(self, order: OpenTicket, delivery: Delivery) -> Opened:
        await self.on_close(CloseTicket(name=order.name), delivery)
        standing = self._herald.standing(await self._runtime.local_time())
        if not standing.starts_background(exploring=order.task.exploring):
            return Opened()
        async with self._runtime.bus.transaction() as transaction:
            ticket = await self._open_ticket(order.task, transaction, occasion=order.name)
            transaction.redis.set(_TICKET_OF + order.name, ticket, ex=_TASK_TIME)
        return Opened(ticket=ticket)

    async def on_close(self, order: CloseTicket, _: Delivery) -> None:
        redis, key = self._runtime.bus.redis, _TICKET_OF + order.name
        if isinstance(ticket := await redis.get(key), bytes):
            await redis.delete(ticket_key(ticket.decode()))  # no ACL selector covers both keys
            await redis.delete(key)

    async def run(self) -> None:
        has_asked = False
        while True:
            with suppress(*REDIS_AWAY):
                if not has_asked:
                    await self._runtime.bus.publish(SOUL_CHORES, WantJobs())
                    has_asked = True
                await self._fire_what_is_due(await self._runtime.local_time())
            await self._runtime.clock.sleep(_LOOK_EVERY_SECONDS)

    async def _fire_what_is_due(self, local: datetime) -> None:
        for job in list(self._jobs.values()):
            if not (due := job.due(local)):
                continue
            standing, task = self._herald.standing(local), job.order.task
            # Plain jobs, such as backups, matter most when something is wrong.
            if task and not standing.starts_background(exploring=task.exploring):
                if task.waits or standing.draining:
                    continue
                task = None
            if not standing.parked:
                await self._fire(job.order, task, *due)
                job.mark(due[0])
                if isinstance(job.order.when, Once) and self._jobs.get(job.order.name) is job:
                    del self._jobs[job.order.name]
                await self._herald.announce()

    async def _fire(self, order: SetJob, task: Task | None, occurrence: str, due: datetime) -> None:
        """Redis remembers the firing with the message itself, in case the records never do."""
        bus, name = self._runtime.bus, order.name
        fired = f"guardian:fired:{name}:{occurrence}"
        if not order.repeatable and await bus.redis.get(fired):
            return
        async with bus.transaction() as transaction:
            ticket = await self._open_ticket(task, transaction) if task else None
            transaction.publish(SOUL_CHORES, JobDue(name=name, due=due, ticket=ticket))
            if not order.repeatable:
                transaction.redis.set(fired, "yes", ex=_FIRING_REMEMBERED)
        log.info("job_due", name=name)

    async def _open_ticket(self, task: Task, transaction: Transaction, occasion: str = "") -> str:
        share = (await self._runtime.profile()).budget(self._runtime.settings) * BACKGROUND_SHARE
        ticket = Ticket(
            id=new_id(),
            person=task.person,
            chat=task.chat,
            purpose=task.purpose,
            cap_usd=share if task.cap_usd is None else min(share, task.cap_usd),
            tools=task.tools,
            occasion=occasion,
            deadline=self._runtime.clock.now() + _TASK_TIME,
            background=True,
            release=live.id if (live := self._herald.records.releases.live) else None,
        )
        transaction.redis.set(ticket_key(ticket.id), ticket.model_dump_json(), ex=_TASK_TIME)
        return ticket.id
