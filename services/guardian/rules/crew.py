"""The workers as their launchers report them, and whose turn it is to restart."""

from dataclasses import dataclass, field

from services.guardian.rules.roll import MOST_INSTANCES
from shared.releases import EVERY_WORKER, WorkerReport

# In seconds of guardian's own looking, so that its own stall accuses nobody.
GONE_AFTER = 20
STALLED_AFTER = 240
START_STRETCH = 5  # a launcher times the start itself, and allows a busy host longer


@dataclass
class Crew:
    reports: dict[str, WorkerReport] = field(default_factory=dict)
    switching: str | None = None
    _silence: dict[str, float] = field(default_factory=dict)
    _same_turn_for: float = 0

    def hear(self, report: WorkerReport) -> None:
        if report.instance in self.reports or len(self.reports) < MOST_INSTANCES:
            self.reports[report.instance] = report
            self._silence[report.instance] = GONE_AFTER if report.leaving else 0

    def hurry(self) -> None:
        """What they run is worse than a gap."""
        self.switching = EVERY_WORKER

    def direct(self, code: str, seconds: float) -> None:
        """`seconds` have passed since the last call."""
        self._silence = {
            name: silence + seconds
            for name, silence in self._silence.items()
            if silence < GONE_AFTER
        }
        self.reports = {name: self.reports[name] for name in self._silence}
        behind = [name for name, each in self.reports.items() if code not in _settled_on(each)]
        before, restarting = self.switching, self.reports.get(self.switching or "")
        is_starting = restarting and restarting.code == code and not restarting.is_ready
        if not (is_starting or before in behind or (before == EVERY_WORKER and behind)):
            self.switching = min(behind, default=None)
        is_waiting = self.switching == before and not self.runs(code)
        counted = seconds / START_STRETCH if is_starting else seconds
        self._same_turn_for = self._same_turn_for + counted if is_waiting else 0

    def runs(self, code: str) -> bool:
        serving = (each.code == code and each.is_ready for each in self.reports.values())
        return self.switching is None and (not code or any(serving))

    def start_afresh(self) -> None:
        self.switching, self._same_turn_for = None, 0

    @property
    def is_stalled(self) -> bool:
        return self._same_turn_for > STALLED_AFTER


def _settled_on(report: WorkerReport) -> tuple[str | None, ...]:
    return report.code, report.declined
