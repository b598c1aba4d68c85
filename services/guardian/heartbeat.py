"""The heartbeat: check the soul, take a sample, and let the rules judge."""

from contextlib import suppress
from datetime import datetime, timedelta

import structlog

from services.guardian.herald import Herald
from services.guardian.rules.fatigue import SAMPLES, has_just_saturated
from services.guardian.rules.roll import Roll
from services.guardian.witness import Witness
from shared.bus import REDIS_AWAY
from shared.messages.guardian import Sample
from shared.runtime import Runtime
from shared.soul_format.workload import read_samples
from shared.streams import SOUL_CHORES

log = structlog.get_logger()


class Heartbeat:
    def __init__(self, runtime: Runtime, roll: Roll, herald: Herald, witness: Witness) -> None:
        self._runtime, self._roll, self._herald, self._witness = runtime, roll, herald, witness
        self._interval = timedelta(seconds=runtime.settings.heartbeat_seconds)
        self._samples: list[Sample] = []

    def recover(self, local: datetime) -> None:
        """All of today, and the end of yesterday that the moving averages still reach."""
        days = local.date() - timedelta(days=1), local.date()
        self._samples = [s for day in days for s in read_samples(self._runtime.home.soul, day)]

    def today(self, local: datetime) -> list[Sample]:
        return self._since(local.replace(hour=0, minute=0, second=0, microsecond=0))

    def recent(self, now: datetime) -> list[Sample]:
        return self._since(now - self._interval * (SAMPLES + 0.5))[-SAMPLES:]

    async def run(self) -> None:
        clock, records = self._runtime.clock, self._herald.records
        while True:
            await clock.sleep(self._interval.total_seconds())
            if not records.parked:
                with suppress(*REDIS_AWAY):
                    await self._beat()

    async def _beat(self) -> None:
        await self._witness.check()
        local, condition = await self._runtime.local_time(), self._herald.records.condition
        reading, recent = self._roll.take_reading(local.date()), self.recent(local)
        beat = condition.beat(reading, recent, local, self._interval)
        if has_just_saturated([each.utilization for each in (*recent, beat.sample)]):
            self._herald.tell("One of my event loops is busy all the time. /status shows which.")
        self._samples = [*self._since(local - timedelta(hours=26)), beat.sample]
        log.info("heartbeat", **beat.sample.model_dump(exclude={"timestamp"}))
        await self._herald.announce()
        await self._runtime.bus.publish(SOUL_CHORES, beat)

    def _since(self, moment: datetime) -> list[Sample]:
        return [each for each in self._samples if each.timestamp >= moment.timestamp() * 1000]
