"""Wires soulstore together. It takes typed commands, never a path."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from services.soulstore.agents import due as agents_due
from services.soulstore.agents.handlers import Agents
from services.soulstore.backups.handlers import Backups
from services.soulstore.chores import Chores
from services.soulstore.companionship.handlers import Companionship
from services.soulstore.duties.steward import Steward
from services.soulstore.integrity.handlers import Integrity
from services.soulstore.keeper import Keeper
from services.soulstore.memory.handlers import Memory
from services.soulstore.narrative import record_evolution
from services.soulstore.profile_changes import ProfileChange, change_profile
from services.soulstore.reflection.handlers import Reflections
from services.soulstore.reminders.alarms import Alarms
from services.soulstore.reminders.handlers import Reminders
from services.soulstore.skills.handlers import Skills
from shared.bus import Delivery
from shared.messages.evolution import RecordEvolution
from shared.messages.soul import Done, Pair
from shared.runtime import Runtime
from shared.streams import SOUL_CHORES, SOUL_COMMANDS, SOUL_EVOLUTIONS, SOUL_REQUESTS


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    with closing(Keeper(runtime)) as keeper:
        runtime.checks.append(keeper.problem)
        await keeper.open()
        steward = Steward(runtime, keeper)
        steward.sources.append(agents_due.due)
        agents = Agents(runtime, keeper, steward)
        reflections = Reflections(runtime, keeper, steward)
        steward.sources.append(reflections.due)
        memory = Memory(runtime, keeper)
        skills = Skills(runtime, keeper)
        alarms = Alarms(runtime, keeper)
        reminders = Reminders(runtime, keeper, alarms)
        keeper.listeners.append(alarms.update)
        companionship = Companionship(runtime, keeper, steward)
        integrity, backups = Integrity(runtime, keeper), Backups(runtime, keeper)

        async def on_profile_change(command: ProfileChange, _: Delivery) -> Done:
            await keeper.write(change_profile, command)
            await keeper.publish()
            if isinstance(command, Pair):
                await backups.point_to_an_earlier_soul()
            return Done()

        async def on_evolution(report: RecordEvolution, _: Delivery) -> None:
            await keeper.write(record_evolution, report)

        commands = (
            on_profile_change,
            *reflections.commands,
            *memory.commands,
            *integrity.commands,
            *backups.commands,
        )
        runtime.bus.subscribe(
            SOUL_COMMANDS,
            *commands,
            *skills.commands,
            *agents.commands,
            *reminders.commands,
            *companionship.commands,
        )
        runtime.bus.subscribe(
            SOUL_REQUESTS, *memory.requests, skills.on_read, agents.on_read, reminders.on_request
        )
        chores = Chores(runtime, keeper, backups, alarms, steward)
        runtime.bus.subscribe(SOUL_CHORES, *chores.handlers)
        runtime.bus.subscribe(SOUL_EVOLUTIONS, chores.on_snapshot, on_evolution)
        await chores.start()
        async with (
            runtime.bus.consuming(),
            runtime.background(integrity.watch()),
            runtime.background(steward.run()),
        ):
            yield
