"""Three levels of safety: quick to rise, slow to fall."""

from collections import Counter
from datetime import datetime, timedelta

from pydantic import BaseModel

from shared.standing import Level

FAILURES, WINDOW = 5, timedelta(minutes=10)
RESTRICTED_MB, EMERGENCY_MB = 512, 768
CLEAN_BEATS = {Level.RESTRICTED: 6, Level.EMERGENCY: 3}
_FAILURES_KEPT = 100


class Failure(BaseModel):
    at: datetime
    what: str


class KillSwitch(BaseModel):
    tripped: Level = Level.NORMAL
    cause: str = ""
    paused: bool = False
    failures: dict[str, Failure] = {}  # by an id, so that one reported twice counts once
    clean_beats: int = 0
    failed_since_beat: bool = False

    @property
    def level(self) -> Level:
        return Level.RESTRICTED if self.paused and self.tripped is Level.NORMAL else self.tripped

    @property
    def why(self) -> str:
        return "you paused me" if self.level is not self.tripped else self.cause

    def fail(self, failure_id: str, what: str, now: datetime) -> None:
        self._age(now)
        if failure_id in self.failures:
            return
        self.failures[failure_id] = Failure(at=now, what=what)
        self.clean_beats, self.failed_since_beat = 0, True
        if len(self.failures) >= FAILURES and self.tripped is Level.NORMAL:
            counts = Counter(failure.what for failure in self.failures.values())
            kinds = ", ".join(f"{kind} ×{count}" for kind, count in counts.items())
            self._set(Level.RESTRICTED, f"{len(self.failures)} failures in 10 minutes ({kinds})")

    def weigh(self, instance: str, rss_mb: float) -> None:
        cause = f"{instance} uses {rss_mb:.0f} MB of memory"
        if rss_mb > EMERGENCY_MB and self.tripped is not Level.EMERGENCY:
            self._set(Level.EMERGENCY, cause)
        elif rss_mb > RESTRICTED_MB and self.tripped is Level.NORMAL:
            self._set(Level.RESTRICTED, cause)
        elif self._is_too_much(rss_mb):
            self.clean_beats = 0

    def beat(self, now: datetime, largest_rss_mb: float) -> None:
        self._age(now)
        is_clean = not self.failed_since_beat and not self._is_too_much(largest_rss_mb)
        self.failed_since_beat = False
        if self.tripped is Level.NORMAL:
            return
        self.clean_beats = self.clean_beats + 1 if is_clean else 0
        if self.clean_beats >= CLEAN_BEATS[self.tripped]:
            lower = Level.RESTRICTED if self.tripped is Level.EMERGENCY else Level.NORMAL
            self._set(lower, f"{self.clean_beats} clean heartbeats")

    def resume(self, largest_rss_mb: float) -> None:
        """The owner can vouch for failures, but not for memory that is still too high."""
        self.paused = False
        if self.tripped is Level.RESTRICTED and not self._is_too_much(largest_rss_mb):
            self.failures = {}
            self._set(Level.NORMAL, "you resumed me")

    def _is_too_much(self, rss_mb: float) -> bool:
        return rss_mb > (EMERGENCY_MB if self.tripped is Level.EMERGENCY else RESTRICTED_MB)

    def _set(self, level: Level, cause: str) -> None:
        self.tripped, self.cause, self.clean_beats = level, cause, 0

    def _age(self, now: datetime) -> None:
        recent = [item for item in self.failures.items() if abs(now - item[1].at) < WINDOW]
        self.failures = dict(recent[-_FAILURES_KEPT:])
