"""Decides which code the worker runs, and what its end means."""

import signal

import structlog

from services.launcher.board import Board
from services.launcher.limits import Limits
from services.launcher.quarters import Quarters
from services.launcher.spawning import obstacle
from services.launcher.ticker import Ticker
from services.launcher.worker import Worker
from shared.releases import EVERY_WORKER, Death, Overlay, WorkerReport, instance_name
from shared.settings import Settings
from shared.shell import stock_id
from shared.tasks import until_tick

log = structlog.get_logger()

_EAGER_SECONDS = 0.1  # between looks, while a start is awaited


class Launcher:
    def __init__(self, settings: Settings, password: str, limits: Limits) -> None:
        self._settings, self._password, self._limits = settings, password, limits
        self._instance = instance_name(settings.instance)
        self._board = Board(settings.redis_url, password)
        self._ticker = Ticker(longest=2 * limits.tick)
        self._death: Death | None = None
        self._declined: str | None = None
        self._unbuildable: str | None = None

    def run(self) -> int:
        """Returns the status to exit with."""
        status = 0
        while worker := self._start():
            mark = self._board.wipe_mark()
            status = self._follow(worker)
            if self._is_leaving or not (worker.code or worker.is_stopping):
                break
            if not worker.is_stopping:
                self._mourn(worker, was_wiped=mark != self._board.wipe_mark())
            status = 0
        self._board.tell(self._report(worker, leaving=True))
        return status

    @property
    def _is_leaving(self) -> bool:
        return self._ticker.was_told_to_stop or self._board.restart_is_due

    @property
    def _wanted(self) -> str:
        release = self._board.standing.release
        return release.code if release else ""

    def _start(self) -> Worker | None:
        """Waits for Redis, since only that knows what to run."""
        while True:
            self._refresh()
            overlay = self._overlay()
            if self._is_leaving:
                return None
            if not self._board.is_away:
                break
            self._ticker.wait(_EAGER_SECONDS)
        try:
            quarters = Quarters(self._password, overlay)
        except OSError:
            log.exception("cannot_build", code=self._wanted)
            self._unbuildable, overlay = self._wanted, None
            quarters = Quarters(self._password, None)
        code = self._wanted if overlay else ""
        self._settle_on(code)
        log.info("launching", code=code or "stock")
        return Worker(self._settings, self._limits, code, quarters)

    def _follow(self, worker: Worker) -> int:
        while (status := worker.status) is None:
            self._board.tell(self._report(worker))
            tick = self._limits.tick * (1 if worker.code else 2)
            pause = _EAGER_SECONDS if worker.is_about_to_be_ready else until_tick(tick)
            seconds = self._ticker.wait(pause)
            self._refresh()
            worker.watch(seconds, redis_is_away=self._board.is_away)
            if worker.code and worker.is_steady:
                self._death = None
            if worker.status is None and (self._is_leaving or self._must_switch(worker)):
                worker.stop()
        worker.bury()
        self._refresh()  # it may have seen a /restart first
        if status == -signal.SIGTERM and worker.is_stopping:  # it had nothing to drain yet
            return 0
        return status if status >= 0 else 128 - status  # as a shell tells of a signal

    def _refresh(self) -> None:
        was_away = self._board.is_away
        self._board.refresh()
        if self._board.is_away and not was_away:
            log.warning("redis_away")
        if self._death and self._death.code != self._wanted:
            self._death = None
        if self._unbuildable != self._wanted:
            self._unbuildable = None
        if self._declined and (self._declined != self._wanted or self._overlay()):
            self._declined = None

    def _must_switch(self, worker: Worker) -> bool:
        is_named = self._board.standing.switching in (self._instance, EVERY_WORKER)
        if not is_named or worker.is_stopping or self._wanted in (worker.code, self._declined):
            return False
        code = self._wanted if self._overlay() else ""
        if self._board.is_away:
            return False
        self._settle_on(code)
        return code != worker.code

    def _overlay(self) -> Overlay | None:
        """The wanted release's, if that is not stock and may run here."""
        release = self._board.standing.release
        if release and release.code and not self._objection():
            return self._board.overlay(release)
        return None

    def _objection(self) -> str | None:
        release = self._board.standing.release
        if self._death and self._death.in_a_row >= self._limits.deaths:
            return "it keeps dying"
        if self._unbuildable:
            return "its files cannot be written"
        if release and release.stock != stock_id():
            return "it was made for another version"
        return obstacle(self._settings)

    def _settle_on(self, code: str) -> None:
        if self._wanted not in (code, self._declined):
            self._declined = self._wanted
            because = self._objection() or "its files are not in Redis"
            log.warning("declined", code=self._wanted, because=because)

    def _mourn(self, worker: Worker, *, was_wiped: bool) -> None:
        how = worker.killed_for or ("crash" if worker.was_ready else "start")
        is_excused = how != "memory" and (was_wiped or worker.saw_an_outage)
        log.warning("died", code=worker.code, how=how, status=worker.status, excused=is_excused)
        if not is_excused and worker.code == self._wanted:
            before = self._death.in_a_row if self._death else 0
            self._death = Death(code=worker.code, how=how, in_a_row=before + 1)

    def _report(self, worker: Worker | None, *, leaving: bool = False) -> WorkerReport:
        return WorkerReport(
            instance=self._instance,
            code=worker.code if worker else "",
            is_ready=bool(worker and worker.is_ready and not leaving),
            rss_mb=round(worker.rss_mb, 1) if worker else 0,
            declined=self._declined,
            death=self._death,
            leaving=leaving,
        )
