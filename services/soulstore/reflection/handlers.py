"""The owner's commands and reactions."""

from functools import partial

from services.soulstore.duties.steward import Steward
from services.soulstore.keeper import Keeper
from services.soulstore.reflection import lessons, pages, schedule, track_record
from shared.bus import Delivery, Handler
from shared.messages.paging import Page
from shared.messages.reflection import Browse, React, ReflectNow, RemoveLesson
from shared.messages.soul import Done
from shared.runtime import Runtime


class Reflections:
    def __init__(self, runtime: Runtime, keeper: Keeper, steward: Steward) -> None:
        self._settings, self._keeper, self._steward = runtime.settings, keeper, steward
        self.due = partial(schedule.due, runtime.settings)
        self.commands: tuple[Handler, ...] = (
            self.on_browse,
            self.on_reflect,
            self.on_remove,
            self.on_reaction,
        )

    async def on_browse(self, query: Browse, _: Delivery) -> Page:
        return await self._keeper.read(pages.page, query)

    async def on_reflect(self, command: ReflectNow, _: Delivery) -> Done:
        done = await self._keeper.write(schedule.ask_now, command, self._settings)
        self._steward.nudge()
        return done

    async def on_remove(self, command: RemoveLesson, _: Delivery) -> Done:
        return await self._keeper.write(lessons.remove, command)

    async def on_reaction(self, reaction: React, _: Delivery) -> None:
        await self._keeper.write(track_record.note_reaction, reaction)
