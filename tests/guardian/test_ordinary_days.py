"""Ninety days of ordinary use on the real rules, beside the plain Z-score that they replace.

Run this file as a module to print the figures.
"""

import random
from collections import Counter, deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from services.guardian.rules.anomaly import FLOORS, z_score
from services.guardian.rules.condition import Condition
from services.guardian.rules.kill_switch import KillSwitch
from services.guardian.rules.roll import Roll
from shared.messages.guardian import Pulse
from shared.standing import Level
from shared.streams import COGNITION, EGRESS, GATEWAY, GUARDIAN, SOULSTORE

BEAT, ZONE = timedelta(minutes=5), ZoneInfo("Europe/Berlin")
START = datetime(2027, 2, 1, tzinfo=UTC)
RESTING_MB = {GATEWAY: 185, COGNITION: 115, SOULSTORE: 65, EGRESS: 70, GUARDIAN: 60}
# Several times what this code takes, as on a small board.
SECONDS_A_MESSAGE, SECONDS_A_PASTE, MB_A_PASTE = 0.25, 3, 25


@dataclass
class Process:
    service: str
    name: str
    run: str
    busy: float = 0
    wall: float = 0
    people: int = 0
    extra_mb: float = 0

    def live(self, chance, messages, pastes):
        self.wall += 300
        self.busy += 0.5 + min(messages * SECONDS_A_MESSAGE + pastes * SECONDS_A_PASTE, 290)
        self.people += messages
        wanted = min(messages * 0.2 + pastes * MB_A_PASTE, 120)
        self.extra_mb = max(self.extra_mb * 0.98, wanted)  # freed memory goes back slowly
        return Pulse(
            instance=self.name,
            run=self.run,
            busy_seconds=self.busy,
            wall_seconds=self.wall,
            handled=0,
            people=self.people,
            rss_mb=RESTING_MB[self.service] + self.extra_mb + chance.uniform(-1, 1),
        )


def traffic(chance):
    """Messages and long pastes in each heartbeat: silent nights, conversations and bursts."""
    left = pace = 0
    beat = 0
    while True:
        local = (START + (beat := beat + 1) * BEAT).astimezone(ZONE)
        if not left and 7 <= local.hour < 24 and chance.random() < 0.05:
            left, pace = chance.randint(1, 8), chance.choice([1, 2, 3, 5, 8, 20])
        messages, left = chance.randint(1, pace * 2) if left else 0, max(left - 1, 0)
        if messages and chance.random() < 0.01:
            messages += chance.randint(50, 200)  # a whole chat, forwarded
        yield local, messages, chance.randint(1, 4) if messages and chance.random() < 0.05 else 0


class PlainZScore:
    """Any Z above 2.5 is a failure, with no floor."""

    def __init__(self):
        self.switch, self.windows = KillSwitch(), {name: deque(maxlen=30) for name in FLOORS}

    def beat(self, sample, now):
        for name, window in self.windows.items():
            if z_score(window, value := getattr(sample, name)) > 2.5:
                self.switch.fail(f"{name}{now}", name, now)
            window.append(value)
        self.switch.beat(now, sample.rss_mb)


def scale(processes, workers, roll, chance):
    for number, name in enumerate(("cognition-2", "cognition-3", "cognition-4"), 2):
        if number <= workers:
            processes.setdefault(name, Process(COGNITION, name, str(chance.random())))
        elif gone := processes.pop(name, None):
            roll.hear(COGNITION, gone.live(chance, 0, 0).model_copy(update={"leaving": True}))


def simulate(seed, days=90):
    chance, tally = random.Random(seed), Counter()
    condition, roll, plain, recent = Condition(), Roll(), PlainZScore(), deque(maxlen=5)
    processes = {str(service): Process(service, service, "0") for service in RESTING_MB}
    for beat, (local, messages, pastes) in zip(range(days * 288), traffic(chance), strict=False):
        now = local.astimezone(UTC)
        if chance.random() < 1 / 1000:  # everything restarts
            condition, roll = Condition.model_validate_json(condition.model_dump_json()), Roll()
            processes = {n: Process(p.service, n, str(beat)) for n, p in processes.items()}
            tally["restarts"] += 1
        if chance.random() < 1 / 1500:
            tally["scalings"] += 1
            scale(processes, chance.randint(1, 4), roll, chance)
        for process in processes.values():
            pulse = process.live(chance, messages, pastes)
            if roll.hear(process.service, pulse):
                condition.hear_a_person(now)
            condition.switch.weigh(process.name, pulse.rss_mb)
        if chance.random() < 0.002 * messages:  # now and then the model is overloaded
            for switch in (condition.switch, plain.switch):
                switch.fail(f"overload{beat}", "overload", now)
        before = condition.switch.level, plain.switch.level
        recent.append(
            condition.beat(roll.take_reading(local.date()), list(recent), local, BEAT).sample
        )
        plain.beat(recent[-1], now)
        tally["messages"] += messages
        tally["ours"] += condition.switch.level is not Level.NORMAL
        tally["plain"] += before[1] is Level.NORMAL and plain.switch.level is not Level.NORMAL
    return tally


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(1, 20))]
)
def test_ninety_ordinary_days_raise_no_alarm(seed):
    tally = simulate(seed)
    assert min(tally["restarts"], tally["scalings"], tally["plain"]) > 0
    assert tally["ours"] == 0


if __name__ == "__main__":
    for seed in range(20):
        print(seed, dict(simulate(seed)), flush=True)
