"""What comes back from cognition. It counts only for a ticket that is still open."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import structlog

from services.gateway.budget import raise_button
from services.gateway.media.lingering import note_answer
from services.gateway.notices import mark_told
from services.gateway.turns.conversation import WAIT_FOR_MORE, LastAnswer, Running
from services.gateway.turns.conversations import Conversations
from services.gateway.turns.drafts import Drafts
from services.gateway.turns.errands import Errands
from services.gateway.turns.obstacles import PASSING, explain, needs_owner
from services.gateway.turns.step import Step
from shared.bus import Delivery
from shared.messages.base import OWNER, Button, Notice, Person
from shared.messages.turns import Answer, Obstacle, Progress, Unanswered
from shared.runtime import Runtime
from shared.streams import GATEWAY_NOTICES

log = structlog.get_logger()

_GAVE_UP = "The model has been out of reach for too long, so I gave up. Please send that again."


class Answers:
    def __init__(
        self, runtime: Runtime, conversations: Conversations, drafts: Drafts, errands: Errands
    ) -> None:
        self._runtime, self._settings = runtime, runtime.settings
        self._conversations, self._drafts, self._errands = conversations, drafts, errands

    async def on_progress(self, progress: Progress, _: Delivery) -> None:
        self._drafts.update(progress.ticket, progress.text, progress.activity)

    async def on_answer(self, answer: Answer, delivery: Delivery) -> None:
        async with self._turn(answer, delivery) as turn:
            if turn:
                step, running = turn
                last = LastAnswer(at=step.now, route=answer.route, model=answer.model)
                step.conversation.last_answer = last
                note_answer(step, running, answer.seen)
                step.report_to_guardian(running, None if answer.text.strip() else Obstacle.EMPTY)
                tier, handling = answer.route.tier, answer.handling
                step.end_turn(running, "answered", answer.text, answer.remark, tier, handling)

    async def on_unanswered(self, report: Unanswered, delivery: Delivery) -> None:
        obstacle = report.obstacle
        buttons = await raise_button(self._runtime.bus) if obstacle is Obstacle.BUDGET else ()
        async with self._turn(report, delivery) as turn:
            if not turn:
                return
            step, running = turn
            if obstacle is Obstacle.HALTED:
                step.withdraw_turn()
                step.conversation.not_before = step.now + WAIT_FOR_MORE  # should we still disagree
                return
            log.warning("turn_unanswered", obstacle=str(obstacle))
            text = explain(obstacle, running.ticket.person, self._settings, report.tier)
            if obstacle not in PASSING:
                step.fail_turn(running, obstacle, text)
            elif step.conversation.has_waited_too_long(step.now):
                step.fail_turn(running, obstacle, _GAVE_UP)
            else:
                step.withdraw_turn()
                blocked = step.conversation.block(obstacle, step.now)
                if not blocked.told_at:
                    blocked.told_at = step.now
                    step.say(text, buttons if running.ticket.person.is_owner else ())
            if needs_owner(obstacle):
                self._involve_owner(step, running.ticket.person, report, buttons)

    def _involve_owner(
        self, step: Step, asker: Person, report: Unanswered, buttons: Sequence[Button]
    ) -> None:
        occasion = buttons[0].action if buttons else step.now.date()
        text = explain(report.obstacle, Person(id=OWNER), self._settings, report.tier)
        notice = Notice(id=f"{report.obstacle}:{occasion}", text=text, buttons=tuple(buttons))
        if asker.is_owner:
            mark_told(notice, step.transaction)
        else:
            step.transaction.publish(GATEWAY_NOTICES, notice)

    @asynccontextmanager
    async def _turn(
        self, outcome: Answer | Unanswered, delivery: Delivery
    ) -> AsyncIterator[tuple[Step, Running] | None]:
        known = self._conversations.ticket_in_work(outcome.ticket)
        ticket = known or await self._runtime.tickets.get(outcome.ticket)
        if ticket is None or ticket.background:  # a suspended errand's ticket reads as closed
            await self._errands.end(outcome)
            yield None
            return
        ends_it = bool(known) and isinstance(outcome, Answer)
        async with self._conversations.step(ticket.chat, delivery, from_memory=ends_it) as step:
            running = step.conversation.answering
            yield (step, running) if running and running.ticket.id == ticket.id else None
