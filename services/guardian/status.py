"""Everything that guardian knows, as figures and as the text of /status."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean

from services.guardian.clearance import Clearance
from services.guardian.heartbeat import Heartbeat
from services.guardian.herald import Herald
from services.guardian.rules.kill_switch import CLEAN_BEATS
from services.guardian.rules.roll import Instance, Roll
from services.guardian.witness import Witness
from shared.bus import Delivery
from shared.messages.guardian import Acknowledged, GetStatus
from shared.messages.sandbox import why_unconfined
from shared.runtime import Runtime
from shared.soul_format.workload import label, percentile
from shared.standing import Level
from shared.streams import (
    COGNITION,
    KEYBOARD,
    ORDERS,
    PULSES,
    SERVERS,
    STREAMS,
    UPDATES,
    dead_letters,
)


@dataclass(frozen=True)
class Queues:
    waiting: dict[str, int]  # by stream: sent, and not yet acknowledged
    dead: dict[str, int]  # by service


async def measure_queues(runtime: Runtime) -> Queues:
    names = [stream.name for stream in STREAMS]
    waiting = await runtime.bus.lengths(names)
    dead = await runtime.bus.lengths(map(dead_letters, SERVERS))
    return Queues(dict(zip(names, waiting, strict=True)), dict(zip(SERVERS, dead, strict=True)))


@dataclass(frozen=True)
class Status:
    runtime: Runtime
    roll: Roll
    herald: Herald
    heartbeat: Heartbeat
    witness: Witness
    clearance: Clearance

    async def on_question(self, _: GetStatus, delivery: Delivery) -> Acknowledged:
        queues = await measure_queues(self.runtime)
        queues.waiting[delivery.stream.name] -= 1  # this very question
        if delivery.stream is ORDERS:  # and the /status that led to it
            typed_into = KEYBOARD if queues.waiting[KEYBOARD.name] else UPDATES
            queues.waiting[typed_into.name] = max(queues.waiting[typed_into.name] - 1, 0)
        local = await self.runtime.local_time()
        sections = [
            self._safety(),
            await self._code(local),
            self._workload(local),
            self._services(),
            self._work(queues, local),
        ]
        return Acknowledged(text="\n\n".join("\n".join(lines) for lines in sections))

    def _safety(self) -> list[str]:
        records = self.herald.records
        switch = records.condition.switch
        lines = [
            f"Level: {switch.level}" + f", because {switch.why}" * (switch.level != Level.NORMAL)
        ]
        if needed := CLEAN_BEATS.get(switch.tripped):
            lines.append(f"Clean heartbeats: {switch.clean_beats} of {needed}")
        if records.parked:
            lines.append("Shut down until /restart")
        if recent := Counter(failure.what for failure in switch.failures.values()):
            lines.append(f"Failures: {', '.join(f'{what} ×{n}' for what, n in recent.items())}")
        damage = "; ".join(each.text for each in self.witness.mismatches[:3])
        if records.ledger_doubted:
            damage = f"its ledger was rewritten (/resume accepts that); {damage}".removesuffix("; ")
        return [*lines, f"Soul: {damage or 'intact'}"]

    async def _code(self, local: datetime) -> list[str]:
        releases = self.herald.records.releases
        live, trial = releases.live, releases.trial
        code = f"evolution {live.evolution} ({live.id})" if live else "as installed"
        lines = [f"Code: {code}" + ", on probation" * bool(trial and trial.on_probation)]
        if objection := self.clearance.breaker_objection(local):
            lines.append(f"Circuit breaker: {objection}")
        if unconfined := await why_unconfined(self.runtime.bus.redis):
            lines.append(f"Evolution and plugins are off: {unconfined}")
        return lines

    def _workload(self, local: datetime) -> list[str]:
        standing = self.herald.standing(local)
        lines = [f"State: {standing.state}" + ", quiet hours" * standing.quiet]
        if recent := self.heartbeat.recent(local):
            average = fmean(sample.utilization for sample in recent)
            lines.append(f"Fatigue: {recent[-1].fatigue:.0f} of 100, ELU {average:.1%}")
        if today := self.heartbeat.today(local):
            p95 = percentile([sample.utilization for sample in today], 0.95)
            lines.append(f"Today: {label(p95)}, ELU P95 {p95:.1%} over {len(today)} heartbeats")
        return lines

    def _services(self) -> list[str]:
        instances = sorted(self.roll.instances.values(), key=lambda each: each.name)
        absent = set(SERVERS) - {each.service for each in instances}
        # The roll has 0 for a worker on trial, whose memory the kill switch is not to see.
        measured = {each.name: each.rss_mb for each in self.herald.crew.reports.values()}
        described = (_describe(each, measured.get(each.name)) for each in instances)
        return [*described, *(f"{name}: not reporting" for name in sorted(absent))]

    def _work(self, queues: Queues, local: datetime) -> list[str]:
        pulses = {stream.name for stream in PULSES.values()}
        busy = [f"{n} {count}" for n, count in queues.waiting.items() if count and n not in pulses]
        return [
            f"Queue: {', '.join(busy) or 'empty'}",
            f"Dead letters: {sum(queues.dead.values())}",
            f"Spent today: ${self.roll.spent_usd(local.date()):.2f}",
        ]


def _describe(instance: Instance, measured_mb: float | None) -> str:
    if instance.is_silent:
        return f"{instance.name}: silent"
    health = "; ".join(instance.latest.problems)[:200] or "ok"
    if instance.service is COGNITION and instance.latest.problems:
        health = "unhealthy"  # a worker's own words are not repeated in guardian's voice
    if instance.crashes:
        health = f"restarted ×{instance.crashes}, {health}"
    load = f"{measured_mb or instance.latest.rss_mb:.0f} MB, ELU {instance.utilization:.0%}"
    return f"{instance.name}: {health}, {load}"
