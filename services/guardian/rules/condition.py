"""The bot's condition, and what one heartbeat makes of it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from services.guardian.rules import lifecycle
from services.guardian.rules.anomaly import Baselines
from services.guardian.rules.fatigue import fatigue
from services.guardian.rules.kill_switch import KillSwitch
from shared.messages.guardian import RecordHeartbeat, Sample
from shared.standing import State

_BASELINES_LAST = timedelta(hours=24)
_METRIC_NAMES = {
    "utilization": "an overworked event loop",
    "fatigue": "sudden fatigue",
    "growth_mb": "sudden memory growth",
    "activity": "a flood of messages",
}


@dataclass(frozen=True)
class Reading:
    """What the services reported since the last heartbeat. Each figure is the worst instance's."""

    utilization: float
    growth_mb: float
    rss_mb: float
    messages: int
    spent_usd: float


class Condition(BaseModel):
    switch: KillSwitch = KillSwitch()
    baselines: Baselines = Baselines()
    state: State = State.NORMAL
    disturbed_at: datetime | None = None
    beat_at: datetime | None = None

    def hear_a_person(self, now: datetime) -> None:
        self.disturbed_at = now
        if self.state.is_asleep:
            self.state = State.NORMAL

    def beat(
        self, reading: Reading, recent: list[Sample], local: datetime, interval: timedelta
    ) -> RecordHeartbeat:
        """`recent` are the earlier samples that the moving averages reach."""
        now, last = local.astimezone(UTC), self.beat_at
        if last and abs(now - last) > _BASELINES_LAST:
            self.baselines = Baselines()
        activity = reading.messages / max(interval / timedelta(minutes=1), 1)
        tiredness = fatigue(
            [*(each.utilization for each in recent), reading.utilization],
            [*(each.growth_mb for each in recent), reading.growth_mb],
            activity,
        )
        self._move(tiredness, reading.utilization, local)
        sample = Sample(
            timestamp=int(now.timestamp() * 1000),
            utilization=round(reading.utilization, 4),
            fatigue=round(tiredness, 1),
            growth_mb=round(reading.growth_mb, 1),
            activity=round(activity, 2),
            rss_mb=round(reading.rss_mb),
            spent_usd=round(reading.spent_usd, 4),
            state=self.state,
        )
        for metric in self.baselines.admit(sample.model_dump()):
            self.switch.fail(f"{metric}:{sample.timestamp}", _METRIC_NAMES[metric], now)
        self.switch.beat(now, reading.rss_mb)
        self.beat_at = now
        return RecordHeartbeat(
            day=local.date(),
            sample=sample,
            energy_change=lifecycle.energy_change(
                self.state, reading.utilization, reading.messages
            ),
        )

    def _move(self, tiredness: float, utilization: float, local: datetime) -> None:
        now, was_asleep = local.astimezone(UTC), self.state.is_asleep
        self.disturbed_at = min(self.disturbed_at or now, now)
        undisturbed = now - self.disturbed_at
        self.state = lifecycle.next_state(self.state, tiredness, utilization, undisturbed, local)
        if was_asleep and not self.state.is_asleep:
            self.disturbed_at = now
