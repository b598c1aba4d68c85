"""Brings the workers onto a release, watches it there, and takes it away again."""

import asyncio
from contextlib import suppress

import structlog

from services.guardian.herald import Herald
from services.guardian.probe import take_test_turn
from shared.bus import REDIS_AWAY, Delivery
from shared.messages.evolution import Line, OfferLine, TurnEnded
from shared.messages.guardian import Pulse
from shared.releases import WORKERS_KEY, WorkerReport
from shared.runtime import Runtime
from shared.shell import stock_id
from shared.tasks import until_tick

log = structlog.get_logger()

_BETWEEN_TEST_TURNS = 30


class Rollout:
    def __init__(self, runtime: Runtime, herald: Herald) -> None:
        self._runtime, self._herald, self._crew = runtime, herald, herald.crew
        self._releases, self._breaker = herald.records.releases, herald.records.breaker
        self._needs_test_turn = asyncio.Event()
        if self._releases.line:  # after an upgrade they were made for other code
            self._releases.adopt(self._releases.line, stock_id(), takes_new=False)

    async def on_offer(self, offer: OfferLine, _: Delivery) -> Line:
        releases, before = self._releases, self._releases.live
        standing = self._herald.standing(await self._runtime.local_time())
        releases.adopt(offer.releases, stock_id(), takes_new=standing.continues_background)
        if releases.live != before:
            log.info("release", live=releases.live and releases.live.id)
            self._crew.start_afresh()
            self._crew.direct(releases.code, 0)
        await self._herald.announce()
        trial = releases.trial
        return Line(
            live=tuple(release.id for release in releases.line),
            is_rolling_out=bool(trial and not trial.rolled_out_at),
            is_on_probation=bool(trial and trial.on_probation),
            rolled_back=releases.rolled_back,
        )

    async def on_turn(self, turn: TurnEnded, _: Delivery) -> None:
        live = self._releases.live
        if live and live.id == turn.release and self._releases.count_turn(turn.obstacle):
            self._give_up("it failed to answer a message")
        await self._herald.announce()

    def roll_back(self, why: str) -> str:
        """Returns what to tell the owner."""
        if not self._releases.live:
            return "I run the code that I was installed with, so there is nothing to roll back."
        release = self._releases.roll_back(why)
        log.warning("rolled_back", release=release.id, because=why)
        self._breaker.fail(release.id, self._runtime.clock.now())
        self._crew.start_afresh()
        self._crew.hurry()
        live = self._releases.live
        now = f"evolution {live.evolution}" if live else "the code that I was installed with"
        return f"Rolled back evolution {release.evolution}: {why}. I am going back to {now}."

    def as_measured(self, pulse: Pulse) -> Pulse:
        """A worker's word on its own memory counts only where there is no launcher."""
        if not self._crew.reports and not self._releases.code:
            return pulse
        report = self._crew.reports.get(pulse.instance)
        return pulse.model_copy(update={"rss_mb": self._weight(report) if report else 0})

    async def run(self) -> None:
        patience = self._runtime.bus.patience
        while True:
            trial = self._releases.trial
            is_busy = self._crew.switching or (trial and trial.on_probation)
            await asyncio.sleep(seconds := until_tick(patience.sweep_every / (5 if is_busy else 1)))
            with suppress(*REDIS_AWAY):
                await self._look(seconds)

    async def run_test_turns(self) -> None:
        while await self._needs_test_turn.wait():
            with suppress(*REDIS_AWAY):
                if not await self._test():
                    await self._runtime.clock.sleep(_BETWEEN_TEST_TURNS)
            self._needs_test_turn.clear()

    async def _look(self, seconds: float) -> None:
        releases, now = self._releases, self._runtime.clock.now()
        before = self._outlook
        for report in await self._collect_reports():
            self._crew.hear(report)
            if fault := releases.fault_in(report):
                self._give_up(fault)
            self._herald.records.condition.switch.weigh(report.name, self._weight(report))
        self._crew.direct(releases.code, seconds)
        if (trial := releases.trial) and not trial.rolled_out_at:
            if self._crew.runs(releases.code):
                trial.rolled_out_at = now
            elif self._crew.is_stalled:
                self._give_up("the workers did not come up on it")
        elif trial and not trial.passed_test_turn:
            self._needs_test_turn.set()
        elif releases.review(now):
            self._breaker.succeed()
        if trial or self._outlook != before:
            await self._herald.announce()

    @property
    def _outlook(self) -> object:
        level = self._herald.records.condition.switch.level
        return self._releases.live, self._crew.switching, level

    async def _collect_reports(self) -> list[WorkerReport]:
        async with self._runtime.bus.redis.pipeline() as taking:
            taking.hgetall(WORKERS_KEY)
            taking.delete(WORKERS_KEY)
            stored, _ = await taking.execute(raise_on_error=False)  # a worker can write there too
        reports = []
        for each in stored.values() if isinstance(stored, dict) else ():
            with suppress(ValueError):
                reports.append(WorkerReport.model_validate_json(each))
        return reports

    async def _test(self) -> bool:
        trial = self._releases.trial
        obstacle = await take_test_turn(self._runtime)
        if not trial or trial is not self._releases.trial:
            return True
        trial.passed_test_turn = obstacle is None
        if obstacle and self._releases.count_turn(obstacle):
            self._give_up("it failed my test turn")
            return True
        return trial.passed_test_turn

    def _give_up(self, why: str) -> None:
        self._herald.tell(self.roll_back(why))

    def _weight(self, report: WorkerReport) -> float:
        """A release on trial is rolled back instead, so that its appetite never halts the bot."""
        is_excused = report.code and (self._releases.trial or report.code != self._releases.code)
        return 0 if is_excused else report.rss_mb
