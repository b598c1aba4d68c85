"""What soulstore does at guardian's word: heartbeats, snapshots and its own timed jobs."""

from datetime import time, timedelta

from services.soulstore.backups.handlers import Backups
from services.soulstore.duties.steward import Steward
from services.soulstore.integrity import snapshots
from services.soulstore.keeper import Keeper
from services.soulstore.reminders.alarms import Alarms
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from services.soulstore.workload.days import close_days
from services.soulstore.workload.vitals import record_heartbeat, set_mood
from shared.bus import Delivery, Handler
from shared.messages.guardian import JobDue, RecordHeartbeat, SetMood, SnapshotNow, WantJobs
from shared.messages.schedule import REMINDER_JOB, Daily, Once, SetJob
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import SOUL_JOBS

_CLOSE_DAYS, _BACK_UP, _BACK_UP_AGAIN = "close days", "back up", "back up again"


class Chores:
    def __init__(
        self, runtime: Runtime, keeper: Keeper, backups: Backups, alarms: Alarms, steward: Steward
    ) -> None:
        self._runtime, self._keeper = runtime, keeper
        self._backups, self._alarms, self._steward = backups, alarms, steward
        self.handlers: tuple[Handler, ...] = (
            self.on_heartbeat,
            self.on_mood,
            self.on_snapshot,
            self.on_job,
            self.on_want_jobs,
        )

    async def start(self) -> None:
        await self._backups.point_to_an_earlier_soul()
        await self._set_daily_jobs()
        await self._back_up_in(timedelta(0))  # a start may follow days without one

    async def _set_daily_jobs(self) -> None:
        for name, at in ((_CLOSE_DAYS, time(0, 5)), (_BACK_UP, time(3, 30))):
            await self._runtime.bus.publish(SOUL_JOBS, SetJob(name=name, when=Daily(at=at)))

    async def on_heartbeat(self, beat: RecordHeartbeat, _: Delivery) -> None:
        await self._keeper.write(record_heartbeat, beat)
        await self._keeper.publish()
        self._steward.nudge()

    async def on_want_jobs(self, _request: WantJobs, _: Delivery) -> None:
        await self._set_daily_jobs()
        await self._alarms.update(afresh=True)
        self._steward.nudge()

    async def on_mood(self, command: SetMood, _: Delivery) -> None:
        await self._keeper.write(set_mood, command)

    async def on_snapshot(self, command: SnapshotNow, _: Delivery) -> Done:
        return await self._keeper.write(_take_snapshot, command.trigger)

    async def on_job(self, job: JobDue, _: Delivery) -> None:
        if job.name.startswith(REMINDER_JOB):
            await self._alarms.ring(job)
        elif job.name == _CLOSE_DAYS:
            await self._keeper.write(close_days, (await self._runtime.local_time()).date())
        elif job.name in (_BACK_UP, _BACK_UP_AGAIN) and not await self._backups.see_to_it():
            await self._back_up_in(timedelta(hours=1))

    async def _back_up_in(self, delay: timedelta) -> None:
        when = Once(at=self._runtime.clock.now() + delay)
        await self._runtime.bus.publish(SOUL_JOBS, SetJob(name=_BACK_UP_AGAIN, when=when))


def _take_snapshot(soul: Soul, trigger: str) -> Done:
    try:
        snapshots.take(soul, trigger)
    except Unverified as name:
        return Done(refusal=f"there is no sound copy of {name}")
    return Done()
