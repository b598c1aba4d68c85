"""Puts the live evolutions on new ground: the code of an upgrade, or a history from a backup."""

import structlog

from services.evolver.gates import Gates
from services.evolver.git import GitFailed
from services.evolver.history import History
from services.evolver.jobs import NoSandbox
from services.evolver.pipeline import gates_by_step
from services.evolver.records import Evolution, RecordBook, State
from services.evolver.releasing import note_rollbacks
from services.evolver.soul_guard import changes_between, objection_to_changes
from shared.files import replace_file
from shared.messages.evolution import Line, OfferLine
from shared.runtime import Runtime
from shared.shell import stock_id
from shared.streams import CLEARANCES
from shared.tickets import new_id

log = structlog.get_logger()


class Replay:
    def __init__(self, runtime: Runtime, book: RecordBook, history: History, gates: Gates) -> None:
        self._runtime, self._book, self._history, self._gates = runtime, book, history, gates

    async def see_to_it(self) -> None:
        if self._runtime.home.incoming_history.exists():
            await self._adopt_incoming()
        if not (records := self._book.records).awaits_replay:
            return
        try:
            await self._withdraw_releases()
            await self._replay()
        except (NoSandbox, GitFailed) as trouble:
            records.unsent[f"no replay:{stock_id()}:{records.head}"] = (
                f"I cannot put my evolutions through the gates: {trouble}. I keep trying, and "
                "new goals wait."
            )
            self._book.save()
            raise

    async def _withdraw_releases(self) -> None:
        """And learn of rollbacks: guardian would not know one again under its new commit."""
        if line := (records := self._book.records).line:
            judged = await self._runtime.bus.ask(CLEARANCES, OfferLine(releases=()), Line)
            if records.stock:  # an import is the owner's word that its evolutions shall run
                note_rollbacks(line, judged, self._runtime.clock.now())

    async def _adopt_incoming(self) -> None:
        home, book = self._runtime.home, self._book
        try:
            records = await self._history.fetch_incoming()
        except (GitFailed, ValueError) as error:
            log.warning("history_refused", error=type(error).__name__)
            book.records.unsent[new_id()] = "That is no whole history of mine, so I left it out."
        else:
            count = len(records.evolutions)
            text = f"I took in a history of {count} evolution{'s' * (count != 1)}."
            if home.history.exists():
                aside = home.evolver / f"history.{self._runtime.clock.now():%Y%m%dT%H%M%S}.bundle"
                replace_file(aside, home.history.read_bytes(), 0o644)
                text += f" My own is kept as {aside.name} in evolver's folder."
            for evolution in records.having(State.QUEUED, State.RUNNING, State.WAITING):
                evolution.break_off(State.STOPPED, evolution.at, "it was unfinished in the backup")
            for evolution in records.evolutions:
                evolution.announced = evolution.state
            records.stock, records.unsent = "", {new_id(): text}  # all of it meets the gates again
            book.records = records
        book.save()
        home.incoming_history.unlink()

    async def _replay(self) -> None:
        """Nothing is recorded until the end, so a crash means only starting again."""
        records, now = self._book.records, self._runtime.clock.now()
        replayed = [each.model_copy(deep=True) for each in records.line]
        if replayed:
            records.unsent[f"replay:{stock_id()}:{records.head}"] = (
                "I run the stock code while I put my evolutions through the gates again."
            )
            self._book.save()
        head = stock = await self._history.commit_stock(now)
        for evolution in replayed:
            if objection := await self._replay_one(evolution, head):
                evolution.move(State.SET_ASIDE, now, objection)
            head = head if objection else evolution.commit or head
        by_number = {each.number: each for each in replayed}
        records.evolutions = [by_number.get(each.number, each) for each in records.evolutions]
        records.stock, records.stock_commit = stock_id(), stock
        if kept := ", ".join(str(each.number) for each in records.line):
            records.unsent[new_id()] = f"These evolutions passed on the new code: {kept}."
        self._book.save()

    async def _replay_one(self, evolution: Evolution, onto: str) -> str | None:
        git = self._history.git
        if not evolution.parent or not evolution.commit:
            return "its commit is lost"
        before = await git.tree(onto)
        after = await git.merged(before, evolution.parent, evolution.commit)
        if after is None:
            return "it conflicts with the new code"
        if not (changes := changes_between(before, after)):
            return "the new code has it already"
        if objection := objection_to_changes(changes, before):
            return f"Soul Guard: {objection}"
        await self._gates.prepare(before)
        for step, gate in gates_by_step(self._gates).items():
            if not (finding := await gate(before, after)).passed:
                return f"{step.title}: {finding.summary}"
        await self._history.commit(evolution, onto, after, self._runtime.clock.now())
        return None
