"""One run of a worker, as its parent sees it."""

import math
from contextlib import suppress

import psutil

from services.launcher.limits import Limits
from services.launcher.quarters import Quarters
from services.launcher.spawning import spawn
from shared.home import Home
from shared.settings import Settings

_USUAL_START_SECONDS = 10
_CENSUS_SECONDS = 5  # finding descendants reads every process of the host


class Worker:
    def __init__(self, settings: Settings, limits: Limits, code: str, quarters: Quarters) -> None:
        self._settings, self._limits, self._quarters = settings, limits, quarters
        self.code = code
        self._child = spawn(settings, quarters)
        self._process = psutil.Process(self._child.pid)
        self._descendants: set[psutil.Process] = set()
        self._health: tuple[int, bytes] | None = None
        self._watched = self._next_census = 0.0
        self._heard_at, self._away_at = 0.0, -math.inf
        self._ready_at = self._deadline = math.inf
        self.rss_mb = 0.0
        self.killed_for: str | None = None

    @property
    def status(self) -> int | None:
        return self._child.poll()

    @property
    def was_ready(self) -> bool:
        return self._health is not None

    @property
    def is_about_to_be_ready(self) -> bool:
        """A start that takes longer is short of processor time, and looking would take more."""
        return not self.was_ready and self._watched < _USUAL_START_SECONDS

    @property
    def is_ready(self) -> bool:
        return self.was_ready and not self.is_stopping and self._silence < self._limits.stale

    @property
    def is_steady(self) -> bool:
        return self._heard_at - self._ready_at >= self._limits.steady

    @property
    def is_stopping(self) -> bool:
        return self._deadline < math.inf

    @property
    def saw_an_outage(self) -> bool:
        return self._watched - self._away_at < self._limits.after_outage

    @property
    def _silence(self) -> float:
        return self._watched - self._heard_at

    def watch(self, seconds: float, *, redis_is_away: bool) -> None:
        self._watched += seconds
        if redis_is_away:
            self._away_at = self._watched
        self._relay_health()
        self._measure()
        if fault := self._fault():
            self.killed_for = fault
        if fault or self._watched > self._deadline:
            self._child.kill()

    def stop(self) -> None:
        if not self.is_stopping:
            grace = self._limits.drain if self.is_ready else self._limits.hurried_drain
            self._deadline = self._watched + grace
            self._child.terminate()

    def bury(self) -> None:
        self._relay_health()  # it may have become ready since the last look
        for process in self._descendants:  # these may have left its group
            with suppress(psutil.Error):
                process.kill()
        self._quarters.clear()

    def _fault(self) -> str | None:
        """Stock code has nothing to fall back on, and ends itself when it is stuck."""
        if not self.code:
            return None
        if self.rss_mb > self._limits.memory_mb:
            return "memory"
        how, limit = (
            ("hang", self._limits.hang) if self.was_ready else ("start", self._limits.start)
        )
        silence = min(self._silence, self._watched - self._away_at)
        overdue = silence > self._limits.stretched(limit)
        return how if overdue and not self.is_stopping else None

    def _relay_health(self) -> None:
        health = self._quarters.health(self._settings.instance)
        if health and health != self._health:
            self._health, self._heard_at = health, self._watched
            self._ready_at = min(self._ready_at, self._watched)
            Home(self._settings.home).write_health(self._settings.instance, health[1])

    def _measure(self) -> None:
        if self.code and self._watched >= self._next_census:
            self._next_census = self._watched + _CENSUS_SECONDS
            self._descendants = {each for each in self._descendants if each.is_running()}
            with suppress(psutil.Error):
                self._descendants.update(self._process.children(recursive=True))
        self.rss_mb = 0
        for process in (self._process, *self._descendants):
            with suppress(psutil.Error):
                self.rss_mb += process.memory_info().rss / 2**20
