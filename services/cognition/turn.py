"""One turn: route it, weave its prompt, and answer it."""

import asyncio
from dataclasses import replace

import structlog

from services.cognition.core.journal import Journal
from services.cognition.core.memory import Memory
from services.cognition.core.permissions import Permissions
from services.cognition.core.weaver import Weaver
from services.cognition.progress import ProgressReporter
from services.cognition.routing.classifier import FALLBACK, classify
from services.cognition.routing.rules import Undecided, route, without_signal
from services.cognition.tool_loop import ToolLoop
from shared.messages.turns import Answer, TakeTurn, Unanswered
from shared.model.client import Model
from shared.model.failures import NoAnswer
from shared.runtime import Runtime
from shared.tasks import side_task
from shared.tickets import Ticket
from shared.tiers import Route, Tier

log = structlog.get_logger()

_NO_MEMORY = "I can't reach my memory just now, so this answer is without it."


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
        self._text = "\n\n".join(without_signal(said.text) for said in order.said).strip() or "…"
        self._progress = ProgressReporter(runtime.bus, ticket)
        self._journal = Journal(runtime, ticket)
        self._loop: ToolLoop | None = None

    async def take(self, memory: Memory) -> Answer | Unanswered:
        texts = [said.text for said in self._order.said]
        decision = route(texts, pinned=self._order.pinned, previous=self._order.previous)
        is_light = isinstance(decision, Route) and decision.tier is Tier.LIGHT
        async with (
            side_task(self._weaver(memory, "" if is_light else self._text)) as weaver,
            side_task(self._progress.run()),
        ):
            if not isinstance(decision, Undecided):
                return await self._answer(decision, await weaver)
            async with side_task(classify(self._model, self._ticket, self._text)) as verdict:
                if decision.may_be_small_talk:
                    return await self._answer(await verdict, await weaver)
                return await self._race(verdict, await weaver)

    async def _weaver(self, memory: Memory, text: str) -> Weaver:
        weaver, earlier_try = await asyncio.gather(
            memory.weaver_for(self._ticket, text), self._journal.earlier_try()
        )
        return replace(weaver, earlier_try=earlier_try)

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
        toolbox.show_activity, toolbox.after_act = self._progress.show_activity, self._journal.note
        self._loop = ToolLoop(self._model, tier, toolbox, self._progress.show)
        try:
            result = await self._loop.run(weaver.weave(tier, self._text))
        except NoAnswer as failure:
            return Unanswered(ticket=ticket.id, obstacle=failure.obstacle, tier=tier)
        await self._journal.close()
        return Answer(
            ticket=ticket.id,
            text=result.text,
            remark=f"{result.remark} {'' if weaver.remembers else _NO_MEMORY}".strip(),
            route=chosen,
            model=self._runtime.settings.model_for(tier),
        )
