"""Takes the goals in order, one at a time, and picks up after a crash."""

import asyncio
import shutil
from contextlib import suppress
from datetime import timedelta

import structlog

from services.evolver.gates import Gates
from services.evolver.git import GitFailed
from services.evolver.history import History
from services.evolver.jobs import NoSandbox
from services.evolver.pipeline import Pipeline
from services.evolver.records import Evolution, RecordBook, State
from services.evolver.replay import Replay
from shared.bus import REDIS_AWAY, NoReply
from shared.messages.evolution import HandBack
from shared.messages.sandbox import why_unconfined
from shared.runtime import Runtime
from shared.streams import CLEARANCES
from shared.tasks import side_task

log = structlog.get_logger()

APPROVAL_TIME = timedelta(days=7)
_MOST_TRIES = 2


class Foreman:
    def __init__(self, runtime: Runtime, book: RecordBook, history: History, gates: Gates) -> None:
        self._runtime, self._book, self._history, self._gates = runtime, book, history, gates
        self._replay = Replay(runtime, book, history, gates)
        self._changed = book.watch()

    async def obstacle(self) -> str | None:
        """Why no evolution can run here at all."""
        if self._runtime.settings.evolution == "off":
            return "METABOT_EVOLUTION is off"
        if not shutil.which("git"):
            return "git is not installed"
        return await why_unconfined(self._runtime.bus.redis) or None

    async def run(self) -> None:
        self._recover()
        while True:
            self._changed.clear()
            try:
                await self._replay.see_to_it()
                self._withdraw_stale_offers()
                await self._take_next()
            except (NoReply, NoSandbox, GitFailed, OSError, *REDIS_AWAY) as error:
                log.warning("evolution_postponed", error=type(error).__name__)
                await self._runtime.clock.sleep(30)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._runtime.bus.patience.longest_pause):
                    await self._changed.wait()

    def _recover(self) -> None:
        now = self._runtime.clock.now()
        for evolution in self._book.records.having(State.RUNNING):
            if evolution.tries < _MOST_TRIES:
                evolution.move(State.QUEUED, now)
            else:
                evolution.break_off(State.FAILED, now, "evolver was cut off twice")
        self._book.save()

    def _withdraw_stale_offers(self) -> None:
        records, now = self._book.records, self._runtime.clock.now()
        for evolution in records.having(State.WAITING):
            if evolution.parent != records.head:
                why = "a rollback or an upgrade changed the code under it"
            elif now - evolution.at > APPROVAL_TIME:
                why = f"nobody approved it in {APPROVAL_TIME.days} days"
            else:
                continue
            evolution.break_off(State.STOPPED, now, why)
            self._book.save()

    async def _take_next(self) -> None:
        records = self._book.records
        queued = records.having(State.QUEUED)
        # Guardian has to hear of the last failure before it is asked for leave again.
        is_busy = records.having(State.WAITING, State.APPROVED) or any(
            each.announced is not each.state for each in records.having(State.FAILED)
        )
        if not queued or is_busy or await self.obstacle():
            return
        evolution = queued[0]
        pipeline = Pipeline(self._runtime, self._book, self._history, self._gates, evolution)
        if ticket := await pipeline.ask_leave():
            async with side_task(pipeline.run(ticket)) as work:
                await self._until_done_or_cancelled(work, evolution)
            await self._runtime.bus.publish(CLEARANCES, HandBack())
            await pipeline.count_cost(ticket)  # with a call that was cut off
            self._book.save()

    async def _until_done_or_cancelled(
        self, work: asyncio.Task[None], evolution: Evolution
    ) -> None:
        work.add_done_callback(lambda _: self._changed.set())
        while not work.done() and evolution.state in (State.QUEUED, State.RUNNING):
            self._changed.clear()
            await self._changed.wait()
        if work.done() and (error := work.exception()):
            log.error("pipeline_crashed", exc_info=error)
            why = f"evolver itself failed ({type(error).__name__}); its log says where"
            evolution.break_off(State.STOPPED, self._runtime.clock.now(), why)
            self._book.save()
