"""The eleven steps, from a goal to a commit. Live code is never touched, so a failure at any
step leaves the bot at the safety tag."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial

from services.evolver.agent.coder import Coder, OverLimit
from services.evolver.gates import Finding, Gates
from services.evolver.git import GitFailed
from services.evolver.history import History
from services.evolver.jobs import NoSandbox, run_job
from services.evolver.records import Evolution, RecordBook, State, Status, Step
from services.evolver.soul_guard import changes_between, objection_to_changes
from services.evolver.workbench import Workbench
from shared.bus import REDIS_AWAY, NoReply
from shared.messages import evolution as messages
from shared.messages.guardian import SnapshotNow
from shared.messages.soul import Done
from shared.messages.turns import Obstacle
from shared.model.failures import NoAnswer
from shared.runtime import Runtime
from shared.shell import Tree, stock_id
from shared.streams import CLEARANCES, COSTS, SOUL_EVOLUTIONS
from shared.tasks import side_task
from shared.tickets import Ticket, TicketClosed

REPAIRS = 2
_INSPECTION_SECONDS = 120
_ACCOUNT_CHARACTERS = 1000
_MODEL_TROUBLE = {
    Obstacle.BUDGET: "today's budget is spent",
    Obstacle.HALTED: "I was halted",
    Obstacle.NO_KEY: "I have no API key",
    Obstacle.BAD_KEY: "the model's server refuses my key",
    Obstacle.NO_CREDIT: "the account is out of credit",
    Obstacle.NO_MODEL: "the deep model is retired or unknown",
    Obstacle.REFUSED: "the model declined",
    Obstacle.TOO_LONG: "the work outgrew what the model can read",
    Obstacle.REJECTED: "the model's server rejected my request",
}

Gate = Callable[[Tree, Tree], Awaitable[Finding]]


class Ended(Exception):
    def __init__(self, state: State, why: str = "") -> None:
        super().__init__(why)
        self.state = state


def gates_by_step(gates: Gates) -> dict[Step, Gate]:
    return {
        Step.SYNTAX_VALIDATION: gates.syntax,
        Step.SEMANTIC_VALIDATION: gates.semantics,
        Step.TESTS: gates.tests,
    }


@dataclass
class Pipeline:
    runtime: Runtime
    book: RecordBook
    history: History
    gates: Gates
    evolution: Evolution
    _step: Step = Step.KILL_SWITCH
    _spent_before: float = 0

    async def ask_leave(self) -> Ticket | None:
        """Steps 1 and 2. Without leave the goal keeps its place in the queue."""
        question, evolution = messages.AskLeave(spent_usd=self.evolution.usd), self.evolution
        if self.runtime.standing.guardian_is_silent:
            leave = messages.Leave(switch_objects="guardian is not answering")
        else:
            leave = await self.runtime.bus.ask(CLEARANCES, question, messages.Leave)
        evolution.marks = {}
        for step, objection in (
            (Step.KILL_SWITCH, leave.switch_objects),
            (Step.CIRCUIT_BREAKER, leave.breaker_objects),
        ):
            evolution.mark(step, "held" if objection else "passed", objection or "")
            if objection:
                break
        self.book.save()
        return await self.runtime.tickets.get(leave.ticket) if leave.ticket else None

    async def run(self, ticket: Ticket) -> None:
        """Leaves the evolution waiting for approval, or at its end."""
        evolution, self._spent_before = self.evolution, self.evolution.usd
        if evolution.state is not State.QUEUED:
            return  # the owner has just cancelled it
        evolution.tries += 1
        evolution.move(State.RUNNING, self.runtime.clock.now())
        try:
            await self.runtime.tickets.while_open(ticket.id, self._steps(ticket))
            return
        except Ended as ended:
            state, why = ended.state, str(ended)
        except OverLimit as limit:
            state, why = State.FAILED, str(limit)
        except NoAnswer as failure:
            why = _MODEL_TROUBLE.get(failure.obstacle, "the model is out of reach")
            state = State.STOPPED
        except TicketClosed:
            state, why = State.STOPPED, "guardian suspended background work, or time ran out"
        except (NoSandbox, GitFailed) as trouble:
            state, why = State.STOPPED, str(trouble)
        except (NoReply, *REDIS_AWAY):
            state, why = State.STOPPED, "a part of me is not answering"
        await self.count_cost(ticket)
        if self.evolution.state is State.RUNNING:  # else the owner has cancelled it
            evolution.move(state, self.runtime.clock.now(), why and f"{self._step.title}: {why}")
        self._mark(self._step, "warned" if state is State.NO_CHANGE else "failed", why)

    async def _steps(self, ticket: Ticket) -> None:
        parent = await self._tag()
        await self._snapshot()
        mark = await self._integrity_gate(Step.INTEGRITY_GATE, since=None)
        after = await self._generate(ticket, await self.history.git.tree(parent))
        await self._integrity_gate(Step.SECOND_INTEGRITY_GATE, since=mark)
        await self._commit(parent, after)

    async def _tag(self) -> str:
        self._mark(Step.GIT_SAFETY_TAG, "running")
        records = self.book.records
        if not (head := records.head):
            head = await self.history.commit_stock(self.runtime.clock.now())
            records.stock, records.stock_commit = stock_id(), head
        self.evolution.parent = head
        self._mark(
            Step.GIT_SAFETY_TAG, "passed", await self.history.tag_safety(self.evolution, head)
        )
        return head

    async def _snapshot(self) -> None:
        self._mark(Step.SOUL_SNAPSHOT, "running")
        order = SnapshotNow(trigger="pre-evolution")
        try:
            trouble = (await self.runtime.bus.ask(SOUL_EVOLUTIONS, order, Done)).refusal
        except NoReply:
            trouble = "soulstore did not take one"
        self._mark(Step.SOUL_SNAPSHOT, "warned" if trouble else "passed", trouble or "")

    async def _integrity_gate(
        self, step: Step, since: messages.LedgerMark | None
    ) -> messages.LedgerMark | None:
        self._mark(step, "running")
        question = messages.CheckIntegrity(since=since)
        found = await self.runtime.bus.ask(
            CLEARANCES, question, messages.Integrity, _INSPECTION_SECONDS
        )
        if found.objection:
            raise Ended(State.FAILED, found.objection)
        self._mark(step, "passed")
        return found.mark

    async def _generate(self, ticket: Ticket, before: Tree) -> Tree:
        """Steps 6 to 9, with repairs."""
        self._mark(Step.CODE_GENERATION, "running")
        # The SDK takes seconds and 60 MB to import, which an idle evolver can do without.
        from shared.model.client import Model

        async def show_step(number: int) -> None:
            await self.count_cost(ticket)
            self._mark(Step.CODE_GENERATION, "running", f"step {number}, ${self.evolution.usd:.2f}")

        bench = Workbench(before, partial(run_job, self.runtime.bus))
        async with (
            aclosing(Model(self.runtime)) as model,
            side_task(self.gates.prepare(before)) as baseline,
        ):
            coder = Coder(self.runtime, model, ticket, bench, show_step)
            account = await coder.build(self.evolution.goal)
            for repairs_left in reversed(range(REPAIRS + 1)):
                self.evolution.account = account.strip()[:_ACCOUNT_CHARACTERS]
                self._soul_guard(bench, f"{coder.steps} steps, ${self.evolution.usd:.2f}")
                judged = bench.tree
                if not (finding := await self._judge(bench, baseline)):
                    break
                gate = self._step
                self._mark(gate, "failed", finding.summary)
                if repairs_left:
                    self._mark(Step.CODE_GENERATION, "running", "repairing")
                    account = await coder.repair(gate.title, finding)
                if bench.tree == judged:
                    self._mark(Step.CODE_GENERATION, "passed", f"${self.evolution.usd:.2f}")
                    self._step = gate
                    raise Ended(State.FAILED, finding.summary)
        return bench.tree

    def _soul_guard(self, bench: Workbench, note: str) -> None:
        """The final diff once more, whichever way it came about."""
        changes = changes_between(bench.before, bench.tree)
        objection = objection_to_changes(changes, bench.before)
        if objection or (bench.refusals and not changes):
            raise Ended(State.FAILED, f"Soul Guard: {objection or bench.refusals[-1]}")
        if not changes:
            if any(mark.status == "failed" for mark in self.evolution.marks.values()):
                raise Ended(State.FAILED, "the model took its change back")
            raise Ended(State.NO_CHANGE)
        if bench.refusals:
            note += f"; Soul Guard refused {len(bench.refusals)}, such as: {bench.refusals[0]}"
        self._mark(Step.CODE_GENERATION, "warned" if bench.refusals else "passed", note)

    async def _judge(self, bench: Workbench, baseline: asyncio.Task[None]) -> Finding | None:
        """The first objection."""
        for step, gate in gates_by_step(self.gates).items():
            self._mark(step, "running")
            if step is Step.TESTS:
                await baseline
            finding = await gate(bench.before, bench.tree)
            if not finding.passed:
                return finding
            self._mark(step, "passed", finding.summary)
        return None

    async def _commit(self, parent: str, after: Tree) -> None:
        self._mark(Step.COMMIT, "running")
        evolution, now = self.evolution, self.runtime.clock.now()
        await self.history.commit(evolution, parent, after, now)
        self._mark(Step.COMMIT, "passed", (evolution.commit or "")[:12])
        if parent != self.book.records.head:
            raise Ended(State.STOPPED, "a rollback changed the code under it")
        if evolution.state is State.RUNNING:
            is_automatic = self.runtime.settings.evolution == "auto" and not evolution.unasked
            evolution.move(State.APPROVED if is_automatic else State.WAITING, now)
            note = "METABOT_EVOLUTION is auto" * is_automatic
            self._mark(Step.APPROVAL, "passed" if is_automatic else "running", note)

    async def count_cost(self, ticket: Ticket) -> None:
        with suppress(NoReply, *REDIS_AWAY):
            question = messages.ReportTicket(ticket=ticket.id)
            cost = await self.runtime.bus.ask(COSTS, question, messages.TicketCost)
            self.evolution.usd = max(self.evolution.usd, self._spent_before + cost.usd)

    def _mark(self, step: Step, status: Status, note: str = "") -> None:
        self._step = step
        self.evolution.mark(step, status, note)
        self.book.save()
