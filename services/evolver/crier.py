"""Makes each change in the records known: to the owner, guardian, the narrative and the backup."""

import asyncio
from contextlib import suppress

import structlog

from services.evolver import wording
from services.evolver.git import GitFailed
from services.evolver.history import History
from services.evolver.records import Evolution, RecordBook, State
from shared.bus import REDIS_AWAY, NoReply
from shared.messages.base import Attachment, Notice
from shared.messages.evolution import CountFailure, RecordEvolution
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import CLEARANCES, EVOLVER_NOTICES, SOUL_EVOLUTIONS
from shared.tickets import new_id
from shared.transit import put_file

log = structlog.get_logger()

_SIGNIFICANCE = {
    State.LIVE: 4,
    State.ROLLED_BACK: 4,
    State.SET_ASIDE: 3,
    State.FAILED: 3,
    State.REJECTED: 2,
    State.NO_CHANGE: 1,
    State.STOPPED: 1,
}


class Crier:
    def __init__(self, runtime: Runtime, book: RecordBook, history: History) -> None:
        self._runtime, self._bus, self._book, self._history = runtime, runtime.bus, book, history
        self._changed = book.watch()
        self._boards = {each.id: wording.board(each) for each in book.records.evolutions}
        self._bundled: object = None

    async def run(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            try:
                await self._catch_up()
            except (NoReply, GitFailed, OSError, *REDIS_AWAY) as error:
                log.warning("announcement_postponed", error=type(error).__name__)
                self._changed.set()
                await asyncio.sleep(self._bus.patience.longest_pause)
            if self._book.problem:
                self._changed.set()  # to save again
            await asyncio.sleep(self._bus.patience.sweep_every / 2)  # Telegram's pace for edits

    async def attach_diff(self, evolution: Evolution) -> Attachment | None:
        with suppress(GitFailed):
            if diff := await self._history.diff(evolution):
                name = f"evolution-{evolution.number}.diff"
                return await put_file(self._bus.redis, self._bus.service, name, diff)
        return None

    async def _catch_up(self) -> None:
        records = self._book.records
        for notice_id, text in list(records.unsent.items()):
            await self._bus.publish(EVOLVER_NOTICES, Notice(id=notice_id, text=text))
            del records.unsent[notice_id]
        for evolution in list(records.evolutions):
            as_it_is = evolution.model_copy(deep=True)
            await self._tick(as_it_is)
            if as_it_is.announced is not as_it_is.state:
                await self._announce(as_it_is)
                evolution.announced = as_it_is.state
        self._book.save()
        if (now := [(each.state, each.commit) for each in records.evolutions]) != self._bundled:
            await self._history.publish(self._runtime.clock.now())
            self._bundled = now

    async def _tick(self, evolution: Evolution) -> None:
        text = wording.board(evolution)
        is_old = evolution.id not in self._boards and evolution.announced is evolution.state
        if is_old and evolution.state not in (State.QUEUED, State.RUNNING):  # from a backup
            self._boards[evolution.id] = text
        if evolution.marks and text != self._boards.get(evolution.id):
            notice = Notice(id=new_id(), text=text, board=evolution.id)
            await self._bus.publish(EVOLVER_NOTICES, notice)
            self._boards[evolution.id] = text

    async def _announce(self, evolution: Evolution) -> None:
        """Each of these may be repeated after a crash, and counts once."""
        state = evolution.state
        log.info("evolution", number=evolution.number, state=str(state))
        if text := wording.outcome(evolution):
            is_automatic = self._runtime.settings.evolution == "auto"
            shows_diff = state is State.WAITING or (state is State.LIVE and is_automatic)
            notice = Notice(
                id=f"evolution:{evolution.id}:{state}:{evolution.at.timestamp()}",
                text=text,
                buttons=wording.buttons(evolution),
                attachment=await self.attach_diff(evolution) if shows_diff else None,
                remembered_as=wording.summary(evolution),
            )
            await self._bus.publish(EVOLVER_NOTICES, notice)
        if significance := _SIGNIFICANCE.get(state):
            event = RecordEvolution(
                at=evolution.at, summary=wording.summary(evolution), significance=significance
            )
            await self._bus.publish(SOUL_EVOLUTIONS, event)
        if state is State.FAILED:
            await self._bus.ask(CLEARANCES, CountFailure(evolution=evolution.id), Done)
