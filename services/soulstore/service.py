"""Wires soulstore together. It takes typed commands, never a path."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from services.soulstore.backups.handlers import Backups
from services.soulstore.chores import Chores
from services.soulstore.integrity.handlers import Integrity
from services.soulstore.keeper import Keeper
from services.soulstore.memory.handlers import Memory
from services.soulstore.profile_changes import ProfileChange, change_profile
from shared.bus import Delivery
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import SOUL_CHORES, SOUL_COMMANDS, SOUL_REQUESTS


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    with closing(Keeper(runtime)) as keeper:
        runtime.checks.append(keeper.problem)
        await keeper.open()
        memory = Memory(runtime, keeper)
        integrity, backups = Integrity(runtime, keeper), Backups(runtime, keeper)

        async def on_profile_change(command: ProfileChange, _: Delivery) -> Done:
            await keeper.write(change_profile, command)
            await keeper.publish()
            return Done()

        commands = (on_profile_change, *memory.commands, *integrity.commands, *backups.commands)
        runtime.bus.subscribe(SOUL_COMMANDS, *commands)
        runtime.bus.subscribe(SOUL_REQUESTS, *memory.requests)
        chores = Chores(runtime, keeper, backups)
        runtime.bus.subscribe(SOUL_CHORES, *chores.handlers)
        await chores.start()
        async with (
            runtime.bus.consuming(),
            runtime.background(integrity.watch()),
        ):
            yield
