"""Who is reporting, who has gone silent, and what their pulses add up to."""

from dataclasses import dataclass, field
from datetime import date

from services.guardian.rules.condition import Reading
from shared.messages.guardian import Pulse
from shared.releases import display_name
from shared.streams import SERVERS, Service

# Counted in roll calls, two to a pulse. They are guardian's own, so its own stall accuses nobody.
SILENT_AFTER = 5
ABSENT_AFTER = 18  # a service that stopped cleanly, or has not started yet, gets longer
FORGOTTEN_AFTER = 120
MOST_INSTANCES = 100
_STEADY_SECONDS, _CRASH_LOOP = 60, 3
_WARM_UP_SECONDS = 120  # memory that a new process takes is no leak


@dataclass
class Instance:
    service: Service
    latest: Pulse
    at_last_beat: Pulse
    utilization: float = 0  # between its last two pulses
    missed: int = 0
    crashes: int = 0  # starts in a row that followed no clean stop and no steady run

    @property
    def name(self) -> str:
        return display_name(self.service, self.latest.instance)

    @property
    def is_silent(self) -> bool:
        return self.missed >= SILENT_AFTER

    @property
    def is_steady(self) -> bool:
        return not self.is_silent and self.latest.wall_seconds >= _STEADY_SECONDS


@dataclass
class Roll:
    instances: dict[tuple[Service, str], Instance] = field(default_factory=dict)
    _absent: dict[Service, int] = field(default_factory=lambda: dict.fromkeys(SERVERS, 0))
    _messages: int = 0

    def hear(self, service: Service, pulse: Pulse) -> int:
        """Returns how many messages from people are news."""
        key = service, pulse.instance
        known = self.instances.get(key)
        if known is None and sum(s is service for s, _ in self.instances) >= MOST_INSTANCES:
            return 0
        if known is None or known.latest.run != pulse.run:
            is_young = pulse.wall_seconds < _WARM_UP_SECONDS
            people = pulse.people if known or is_young else 0  # else an earlier guardian saw them
            crashes = 0 if known is None else 1 + known.crashes
            self.instances[key] = Instance(service, pulse, pulse, crashes=crashes)
        else:
            people = pulse.people - known.latest.people
            known.utilization = _utilization(known.latest, pulse)
            known.latest, known.missed = pulse, 0
            known.crashes *= not known.is_steady
        if pulse.leaving:
            del self.instances[key]
        people = max(people, 0) if service is Service.GATEWAY else 0
        self._messages += people
        return people

    def call(self) -> set[str]:
        """The names of those that are missing."""
        for instance in self.instances.values():
            instance.missed += 1
        reporting = {each.service for each in self.live}
        self.instances = {  # a worker that others have replaced is not mourned for ever
            key: each
            for key, each in self.instances.items()
            if each.missed < FORGOTTEN_AFTER or each.service not in reporting
        }
        present = {each.service for each in self.instances.values()}
        self._absent = {s: 0 if s in present else calls + 1 for s, calls in self._absent.items()}
        return self.missing

    @property
    def missing(self) -> set[str]:
        silent = {each.name for each in self.instances.values() if each.is_silent}
        silent |= {each.name for each in self.instances.values() if each.crashes >= _CRASH_LOOP}
        return silent | {str(s) for s, calls in self._absent.items() if calls >= ABSENT_AFTER}

    @property
    def live(self) -> list[Instance]:
        return [each for each in self.instances.values() if not each.is_silent]

    @property
    def largest_rss_mb(self) -> float:
        return max((each.latest.rss_mb for each in self.live), default=0)

    def spent_usd(self, day: date) -> float:
        egress = (each for each in self.instances.values() if each.service is Service.EGRESS)
        return max((each.latest.spent.get(day, 0) for each in egress), default=0)

    def take_reading(self, day: date) -> Reading:
        """Everything since the last one."""
        spans = [(each.at_last_beat, each.latest) for each in self.instances.values()]
        grown = (b.rss_mb - a.rss_mb for a, b in spans if a.wall_seconds >= _WARM_UP_SECONDS)
        reading = Reading(
            utilization=max((_utilization(*span) for span in spans), default=0),
            growth_mb=max(grown, default=0),
            rss_mb=self.largest_rss_mb,
            messages=self._messages,
            spent_usd=self.spent_usd(day),
        )
        self._messages = 0
        for instance in self.instances.values():
            instance.at_last_beat = instance.latest
        return reading


def _utilization(earlier: Pulse, later: Pulse) -> float:
    wall = later.wall_seconds - earlier.wall_seconds
    return min(max((later.busy_seconds - earlier.busy_seconds) / wall, 0), 1) if wall > 0 else 0
