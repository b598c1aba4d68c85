import asyncio

from services.soulstore.keeper import Keeper
from shared.bus.consumer import Handler
from shared.runtime import Runtime


class Integrity:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self.commands: tuple[Handler, ...] = ()

    async def watch(self) -> None:
        await asyncio.Event().wait()
