"""Skills on the bus. Only gateway can change them, and cognition reads them by its ticket."""

import asyncio

from services.soulstore.keeper import Keeper
from services.soulstore.skills import reading, store
from services.soulstore.skills.package import unpack
from services.soulstore.vault.vault import Unverified
from shared import transit
from shared.bus import Delivery, Handler
from shared.messages import skills
from shared.messages.skills import INSTRUCTIONS, Added
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import Service

_DAMAGED = "A file of that skill was changed from outside, and I have no sound copy. Add it again."


class Skills:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._runtime, self._keeper = runtime, keeper
        self.commands: tuple[Handler, ...] = (
            self.on_add,
            self.on_try,
            self.on_remove,
            self.on_list,
            self.on_show,
        )

    async def on_add(self, command: skills.AddSkill, _: Delivery) -> Added:
        content = await transit.get_file(self._runtime.bus.redis, command.file)
        if content is None:
            return Added(refusal="the file has expired; send it again")
        try:
            package = await asyncio.to_thread(unpack, content)
            return await self._keeper.write(store.add, package, replace=command.replace)
        except ValueError as error:
            return Added(refusal=str(error))

    async def on_try(self, query: skills.TrySkill, _: Delivery) -> Added:
        try:
            package = await asyncio.to_thread(unpack, query.text.encode())
        except ValueError as error:
            return Added(refusal=str(error))
        obstacle = await self._keeper.read(store.obstacle, package, replace=False)
        return obstacle or Added(name=package.name)

    async def on_remove(self, command: skills.RemoveSkill, _: Delivery) -> Done:
        return await self._keeper.write(store.remove, command.name)

    async def on_list(self, _query: skills.ListSkills, _: Delivery) -> skills.Listed:
        cards = await self._keeper.read(store.cards)
        return skills.Listed(descriptions={card.name: card.description for card in cards})

    async def on_show(self, query: skills.ShowSkill, _: Delivery) -> skills.Copy:
        if not (name := await self._keeper.read(store.find, query.name)):
            return skills.Copy(refusal=skills.NO_SUCH_SKILL)
        try:
            files = await self._keeper.read(store.files_of, name)
        except Unverified:
            return skills.Copy(refusal=_DAMAGED)
        if files.keys() == {INSTRUCTIONS}:
            title, content = INSTRUCTIONS, files[INSTRUCTIONS]
        else:
            in_a_folder = {f"{name}/{path}": content for path, content in files.items()}
            title, content = f"{name}.zip", await asyncio.to_thread(transit.zipped, in_a_folder)
        redis = self._runtime.bus.redis
        return skills.Copy(
            attachment=await transit.put_file(redis, Service.SOULSTORE, title, content)
        )

    async def on_read(self, wanted: skills.ReadSkill, _: Delivery) -> skills.Reading | None:
        if not (ticket := await self._runtime.tickets.get(wanted.ticket)):
            return None
        try:
            return await self._keeper.read(reading.read, ticket, wanted)
        except Unverified:
            return skills.Reading(refusal=_DAMAGED)
