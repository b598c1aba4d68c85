"""Sees to the duties: looks on guardian's heartbeat, gets tickets, and takes in the results."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import structlog

from services.soulstore.duties.duty import Deed, Duty, Outcome, Source
from services.soulstore.duties.roster import Effort, note, roster, strike
from services.soulstore.keeper import Keeper
from services.soulstore.soul import Soul
from shared.bus import REDIS_AWAY, NoReply, TryLater
from shared.messages.base import OWNER, Chat, Notice, Person
from shared.messages.duties import Report
from shared.messages.evolution import ReportTicket, TicketCost
from shared.messages.schedule import CloseTicket, Opened, OpenTicket, Task
from shared.messages.turns import Obstacle
from shared.runtime import Runtime
from shared.streams import DUTIES, DUTY_COSTS, SOUL_JOBS, STREAMS
from shared.tasks import cancel_and_wait
from shared.tickets import Ticket, TicketClosed

log = structlog.get_logger()

MOST_TRIES, AT_ONCE = 3, 2
_WORK_SECONDS = 20 * 60
_PAUSE = timedelta(minutes=30)
# These say nothing about the work, so they use up no try.
_PASSING = {
    Obstacle.BAD_KEY, Obstacle.BUDGET, Obstacle.HALTED, Obstacle.NO_CREDIT, Obstacle.NO_KEY,
    Obstacle.NO_MODEL, Obstacle.SHARE, Obstacle.UNAVAILABLE,
}  # fmt: skip
_OUT_OF_MONEY = Notice(
    id="duties:budget",  # gateway shows it once a week
    text="My background work waits, as today's budget for it is spent. /budget raises it.",
)
_TROUBLE = (NoReply, TryLater, *REDIS_AWAY)


def _hold(soul: Soul, duty: Duty, effort: Effort) -> bool:
    deed = duty.wait(soul, Obstacle.HALTED) if duty.wait else Deed()
    if is_news := deed != Deed():
        note(soul, duty.name, effort, "wait", "soulstore", deed)
    return is_news


class Steward:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._runtime, self._bus, self._keeper = runtime, runtime.bus, keeper
        self.sources: list[Source] = []  # the earlier ones are served first
        self._running: dict[str, asyncio.Task[None]] = {}
        self._nudged = asyncio.Event()
        runtime.standing.listeners.append(self._on_standing)

    def nudge(self) -> None:
        """Look again: something may have become due, or been cancelled."""
        self._nudged.set()

    async def _on_standing(self) -> None:
        self.nudge()

    async def run(self) -> None:
        self.nudge()
        try:
            while await self._nudged.wait():
                self._nudged.clear()
                with suppress(*_TROUBLE):
                    await self._look()
        finally:
            await cancel_and_wait(*self._running.values())

    async def _look(self) -> None:
        await self._send_letters()
        due = await self._keeper.read(self._due)
        await cancel_and_wait(*(task for name, task in self._running.items() if name not in due))
        standing, now = await self._runtime.standing.refresh(), self._runtime.clock.now()
        for duty, effort in due.values():
            if duty.name in self._running or standing.parked:
                continue
            if not duty.order or effort.tries >= MOST_TRIES:
                cut_off = Outcome(effort.usd, obstacle=Obstacle.BROKEN if duty.order else None)
                await self._keeper.write(self._conclude, duty, effort, cut_off, "soulstore")
                self.nudge()
                return  # what else is due may have changed with it
            if not standing.starts_background(exploring=duty.exploring):
                tells = duty.wait and not standing.draining
                if tells and await self._keeper.write(_hold, duty, effort):
                    self.nudge()
            elif (
                len(self._running) < AT_ONCE
                and not (effort.not_before and now < effort.not_before <= now + _PAUSE)
                and (ticket := await self._ticket(duty, effort))
            ):
                self._running[duty.name] = asyncio.create_task(self._see_to(duty, effort, ticket))

    def _due(self, soul: Soul) -> dict[str, tuple[Duty, Effort]]:
        local = soul.local_time(self._runtime.settings)
        efforts, due = roster(soul).efforts, dict[str, tuple[Duty, Effort]]()
        for source in self.sources:
            try:
                due |= {
                    d.name: (d, efforts.get(d.name, Effort(at=local))) for d in source(soul, local)
                }
            except Exception:  # a file of one feature that cannot be read must not stop the others
                log.exception("duties_unknown")
        return {name: (duty, effort) for name, (duty, effort) in due.items() if not effort.is_over}

    async def _ticket(self, duty: Duty, effort: Effort) -> Ticket | None:
        owner = (await self._runtime.profile()).owner(self._runtime.settings)
        task = Task(
            purpose=duty.purpose,
            person=Person(id=OWNER),
            chat=Chat(id=owner or 0),
            exploring=duty.exploring,
            cap_usd=duty.cap_usd and max(duty.cap_usd - effort.usd, 0),
            tools=duty.tools,
        )
        opened = await self._bus.ask(SOUL_JOBS, OpenTicket(name=duty.name, task=task), Opened)
        return await self._runtime.tickets.get(opened.ticket) if opened.ticket else None

    async def _see_to(self, duty: Duty, effort: Effort, ticket: Ticket) -> None:
        # Counted first, so that work that keeps killing soulstore is given up too.
        effort = Effort(at=self._runtime.clock.now(), tries=effort.tries + 1, usd=effort.usd)
        try:
            await self._keeper.write(note, duty.name, effort, "try", "soulstore", Deed())
            report = await self._report(duty, ticket)
            effort.usd += await self._cost(ticket)
            outcome = Outcome(effort.usd, report.result or {}, report.obstacle)
            await self._keeper.write(self._conclude, duty, effort, outcome, ticket.worker)
            if report.obstacle in (Obstacle.SHARE, Obstacle.BUDGET) and not duty.wait:
                await self._keeper.tell_owner(_OUT_OF_MONEY)
        except _TROUBLE:
            return  # the next heartbeat takes it up
        except asyncio.CancelledError:
            with suppress(*_TROUBLE):  # a pause or a clean stop uses up no try
                await self._keeper.write(self._take_back_try, duty.name)
            raise
        except Exception:
            log.exception("duty_failed", purpose=duty.purpose)
        finally:
            del self._running[duty.name]
            with suppress(*REDIS_AWAY):
                await self._bus.publish(SOUL_JOBS, CloseTicket(name=duty.name))
        self.nudge()

    async def _report(self, duty: Duty, ticket: Ticket) -> Report:
        assert duty.order
        order = await self._keeper.read(duty.order, ticket.id)
        try:
            answer = self._bus.ask(DUTIES, order, Report, _WORK_SECONDS)
            return await self._runtime.tickets.while_open(ticket.id, answer)
        except TicketClosed:
            return Report(obstacle=Obstacle.HALTED)
        except NoReply:
            return Report(obstacle=Obstacle.DEADLINE)
        except ValueError:
            return Report(obstacle=Obstacle.BROKEN)

    async def _cost(self, ticket: Ticket) -> float:
        with suppress(NoReply):
            return (await self._bus.ask(DUTY_COSTS, ReportTicket(ticket=ticket.id), TicketCost)).usd
        return 0

    def _conclude(self, soul: Soul, duty: Duty, effort: Effort, outcome: Outcome, by: str) -> None:
        if duty.name not in self._due(soul):  # cancelled or forgotten meanwhile
            return
        deed, effort = None, effort.model_copy(update={"at": soul.clock.now()})
        if not outcome.obstacle:
            try:
                deed = duty.finish(soul, outcome)
            except ValueError:
                outcome = replace(outcome, obstacle=Obstacle.EMPTY)
        meanwhile = Deed()
        if outcome.obstacle in _PASSING:
            meanwhile = duty.wait(soul, outcome.obstacle) if duty.wait else meanwhile
            effort.tries -= 1
            effort.not_before = None if outcome.obstacle is Obstacle.HALTED else effort.at + _PAUSE
        elif deed is None and (
            effort.tries >= MOST_TRIES or outcome.obstacle is Obstacle.TURN_CAP or not duty.order
        ):
            deed = duty.give_up(soul, outcome)
        effort.is_over = deed is not None
        log.info("duty", purpose=duty.purpose, obstacle=outcome.obstacle, over=effort.is_over)
        note(soul, duty.name, effort, duty.purpose, by, deed or meanwhile)

    def _take_back_try(self, soul: Soul, name: str) -> None:
        if (effort := roster(soul).efforts.get(name)) and effort.tries and not effort.is_over:
            fewer = effort.model_copy(update={"tries": effort.tries - 1})
            note(soul, name, fewer, "stop", "soulstore", Deed())

    async def _send_letters(self) -> None:
        if not (letters := (await self._keeper.read(roster)).unsent):
            return
        kinds = {
            (stream.name, kind.__name__): (stream, kind)
            for stream in STREAMS
            for kind in stream.carries
            if stream.producer is self._bus.service
        }
        for letter in letters:
            with suppress(KeyError, ValueError):  # from another version, or edited by hand
                stream, kind = kinds[letter.stream, letter.kind]
                await self._bus.publish(stream, kind.model_validate_json(letter.body))
        await self._keeper.write(strike, letters)
