"""What a launcher puts up with. Times are seconds of watching, so a pause accuses nobody."""

from dataclasses import dataclass

from shared.gauges import crowding


@dataclass(frozen=True)
class Limits:
    tick: float = 1  # twice that for stock code, which needs little watching
    start: float = 90
    stale: float = 10  # without a new health report, of which a worker writes one every 4 s
    hang: float = 30
    drain: float = 35
    hurried_drain: float = 2  # for a worker that is not ready, or stale
    steady: float = 120  # a worker that was ready for so long is forgiven the earlier deaths
    after_outage: float = 60  # for so long a death may be Redis's doing
    deaths: int = 3
    memory_mb: float = 900
    most_stretch: float = 5

    def stretched(self, seconds: float) -> float:
        """Longer by as many times as the host has more work than processors."""
        return seconds * min(max(crowding(), 1), self.most_stretch)
