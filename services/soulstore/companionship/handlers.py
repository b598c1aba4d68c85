"""Companionship on the bus, and among the duties."""

from functools import partial

from services.soulstore.companionship import curiosity, milestones, questions, reaching_out
from services.soulstore.companionship.first_start import may_introduce
from services.soulstore.duties.steward import Steward
from services.soulstore.keeper import Keeper
from shared.bus import Delivery, Handler
from shared.messages import companionship as messages
from shared.messages.integrity import Verdict
from shared.messages.paging import Page
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.web import has_web


class Companionship:
    def __init__(self, runtime: Runtime, keeper: Keeper, steward: Steward) -> None:
        self._runtime, self._keeper, settings = runtime, keeper, runtime.settings
        if settings.inner_life == "on":
            steward.sources += [milestones.due, partial(reaching_out.due, settings)]
            if has_web(settings.standard_model, settings):
                steward.sources.append(curiosity.due)
        self.commands: tuple[Handler, ...] = (
            self.on_milestones,
            self.on_curiosity,
            self.on_add,
            self.on_drop,
            self.on_may_introduce,
        )

    async def on_milestones(self, query: messages.ListMilestones, _: Delivery) -> Page:
        return await self._keeper.read(
            milestones.page, query.page, await self._runtime.local_time()
        )

    async def on_curiosity(self, query: messages.ListCuriosity, _: Delivery) -> Page:
        return await self._keeper.read(curiosity.page, query.page, await self._runtime.local_time())

    async def on_add(self, command: messages.AddQuestion, _: Delivery) -> Verdict:
        return await self._keeper.write(questions.add, command)

    async def on_drop(self, command: messages.DropQuestion, _: Delivery) -> Verdict:
        return await self._keeper.write(questions.drop, command)

    async def on_may_introduce(self, question: messages.MayIntroduce, _: Delivery) -> Done:
        return await self._keeper.read(may_introduce, question)
