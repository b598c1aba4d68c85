"""One turn: route it, weave its prompt, and answer it."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import structlog

from services.cognition.attachments.bundle import Bundle
from services.cognition.attachments.reader import Reader
from services.cognition.core.journal import Journal
from services.cognition.core.memory import Memory
from services.cognition.core.permissions import Permissions
from services.cognition.core.weaver import Prompt, Weaver
from services.cognition.opening import as_text, cue, is_light, route_of
from services.cognition.progress import ProgressReporter
from services.cognition.routing.classifier import FALLBACK, classify
from services.cognition.routing.rules import Undecided
from services.cognition.tool_loop import ToolLoop
from shared.bus import Question
from shared.messages.turns import Answer, Obstacle, TakeTurn, Unanswered
from shared.model.client import Model
from shared.model.failures import NoAnswer
from shared.runtime import Runtime
from shared.tasks import side_task
from shared.tickets import Ticket
from shared.tiers import Route, Tier
from shared.tokens import clip_middle

log = structlog.get_logger()

_NO_MEMORY = "I can't reach my memory just now, so this answer is without it."
_LIGHT_QUOTE = 150  # tokens
_TOO_DEAR = "what is left of today's budget does not pay for it"
_FILES_MAY_CAUSE = {
    Obstacle.REJECTED: "the model's server rejected it",
    Obstacle.TOO_LONG: "it is more than the model can read at once",
    Obstacle.TURN_CAP: "it would cost more than one answer may",
    Obstacle.BUDGET: _TOO_DEAR,
    Obstacle.SHARE: _TOO_DEAR,
}


class Turn:
    def __init__(
        self,
        runtime: Runtime,
        model: Model,
        permissions: Permissions,
        ticket: Ticket,
        order: TakeTurn,
    ) -> None:
        self._runtime, self._model, self._permissions = runtime, model, permissions
        self._ticket, self._order = ticket, order
        self._said, self._bundle = order.said, Bundle()
        self._remarks: tuple[str, ...] = ()
        self._progress = ProgressReporter(runtime.bus, ticket)
        self._journal = Journal(runtime, ticket)
        self._loop: ToolLoop | None = None

    async def take(
        self, memory: Memory, asked: Question | None, reader: Reader
    ) -> Answer | Unanswered:
        async with side_task(self._progress.run()), AsyncExitStack() as holding:
            files = None
            if sent := [file for said in self._said for file in said.files]:
                self._progress.show_activity("listening" if sent[0].is_recording else "reading")
                files = await reader.fetch(self._ticket)
                self._said, self._remarks = files.said, files.remarks
            asked = asked or await memory.ask(self._ticket.id, cue(self._order, self._said))
            decision = route_of(self._order, self._said)
            async with side_task(self._weaver(memory, asked)) as weaver:
                if not is_light(decision):
                    await self._permissions.wait_for_sandbox()
                if not is_light(decision) and (files or self._order.looks_back):
                    files = files or await reader.fetch(self._ticket)
                    self._bundle = await holding.enter_async_context(
                        reader.reading(self._ticket, files)
                    )
                self._progress.show_activity("")
                return await self._decide(decision, weaver)

    @property
    def _text(self) -> str:
        return as_text(self._said)

    async def _decide(
        self, decision: Route | Undecided, weaver: asyncio.Task[Weaver]
    ) -> Answer | Unanswered:
        if not isinstance(decision, Undecided):
            return await self._answer(decision, await weaver)
        async with side_task(classify(self._model, self._ticket, self._text)) as verdict:
            if decision.may_be_small_talk:
                return await self._answer(await verdict, await weaver)
            return await self._race(verdict, await weaver)

    async def _weaver(self, memory: Memory, asked: Question) -> Weaver:
        earlier_try = await self._journal.earlier_try()
        return replace(await memory.weaver_for(self._ticket, asked=asked), earlier_try=earlier_try)

    async def _race(self, verdict: asyncio.Task[Route], weaver: Weaver) -> Answer | Unanswered:
        """Standard starts at once. The classifier can make it deep, until its first word."""
        async with side_task(self._answer(FALLBACK, weaver)) as standard:
            await asyncio.wait([verdict, standard], return_when=asyncio.FIRST_COMPLETED)
            begun = self._progress.has_shown or (self._loop and self._loop.has_acted)
            if standard.done() or begun or verdict.result().tier is not Tier.DEEP:
                outcome = await standard
                agreed = verdict.done() and verdict.result().tier is Tier.STANDARD
                if agreed and isinstance(outcome, Answer):
                    return outcome.model_copy(update={"route": verdict.result()})
                return outcome
        return await self._answer(verdict.result(), weaver)

    async def _answer(self, chosen: Route, weaver: Weaver) -> Answer | Unanswered:
        tier, ticket = chosen.tier, self._ticket
        log.info("routed", tier=str(tier), because=chosen.reason)
        toolbox = self._permissions.toolbox(ticket, tier, weaver.context)
        toolbox.show_activity = self._progress.show_activity
        self._journal.follow(toolbox)
        self._loop = ToolLoop(self._model, tier, toolbox, self._progress.show)
        try:
            result = await self._loop.run(self._prompt(tier, weaver))
        except NoAnswer as failure:
            reason = _FILES_MAY_CAUSE.get(failure.obstacle)
            if reason and self._bundle.shown and not self._loop.has_acted:
                self._bundle = self._bundle.unshown(reason)
                return await self._answer(chosen, weaver)
            return Unanswered(ticket=ticket.id, obstacle=failure.obstacle, tier=tier)
        await self._journal.close()
        remarks = [*self._remarks, *self._bundle.remarks, result.remark]
        return Answer(
            ticket=ticket.id,
            text=result.text,
            remark=" ".join(filter(None, [*remarks, "" if weaver.remembers else _NO_MEMORY])),
            route=chosen,
            model=self._runtime.settings.model_for(tier),
            seen=self._bundle.seen,
            handling=toolbox.handling,
        )

    def _prompt(self, tier: Tier, weaver: Weaver) -> Prompt:
        if tier is not Tier.LIGHT:
            return replace(weaver.weave(tier, self._text), files=self._bundle.enclosed)
        quotes = any(said.own for said in self._said)
        return weaver.weave(tier, clip_middle(self._text, _LIGHT_QUOTE) if quotes else self._text)
