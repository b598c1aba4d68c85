"""Agents on the bus. Only gateway can change them, start a task or use an approval."""

from datetime import datetime

from services.soulstore.agents import control, management, publications
from services.soulstore.duties.steward import Steward
from services.soulstore.keeper import Keeper
from services.soulstore.soul import Soul
from shared.bus import Delivery, Handler
from shared.messages import agents
from shared.messages.agents import Claimed, Described, Sheet
from shared.messages.soul import Done
from shared.runtime import Runtime

_Query = agents.ListAgents | agents.ShowAgent | agents.TryAgent | agents.ListTasks | agents.ShowTask
_Command = (
    agents.SaveAgent
    | agents.ScheduleAgent
    | agents.ChangeAgent
    | agents.StartTask
    | agents.ChangeTask
    | agents.HandOn
    | agents.Claim
    | agents.Unclaim
    | agents.MarkPublished
)


class Agents:
    def __init__(self, runtime: Runtime, keeper: Keeper, steward: Steward) -> None:
        self._runtime, self._keeper, self._steward = runtime, keeper, steward
        self.commands: tuple[Handler, ...] = self.on_query, self.on_command

    async def on_query(self, query: _Query, _: Delivery) -> Sheet | Described:
        return await self._keeper.read(_answer, query, await self._runtime.local_time())

    async def on_command(self, command: _Command, _: Delivery) -> Sheet | Claimed | Done:
        done = await self._keeper.write(_obey, command, await self._runtime.local_time())
        self._steward.nudge()
        return done

    async def on_read(self, wanted: agents.ReadAgent, _: Delivery) -> Described:
        ticket = await self._runtime.tickets.get(wanted.ticket)
        if not ticket or not ticket.is_owners_own or ticket.background:
            return Described(refusal="Agents are for your owner's private chats.")
        return await self._keeper.read(management.for_the_model, wanted.name)


def _answer(soul: Soul, query: _Query, local: datetime) -> Sheet | Described:
    match query:
        case agents.ListAgents():
            return management.listed(soul, query.page, local)
        case agents.ShowAgent():
            return management.shown(soul, query.name, local)
        case agents.TryAgent():
            return management.tried(soul, query.name, query.text.encode(), local)
        case agents.ListTasks():
            return control.listed(soul, query.page)
        case agents.ShowTask():
            return control.shown(soul, query)


def _obey(soul: Soul, command: _Command, local: datetime) -> Sheet | Claimed | Done:
    match command:
        case agents.SaveAgent():
            return management.save(soul, command.name, command.text.encode(), local)
        case agents.ScheduleAgent():
            return management.set_schedule(soul, command.name, command.words, local)
        case agents.ChangeAgent():
            return management.change(soul, command, local)
        case agents.StartTask():
            return control.start(soul, command)
        case agents.ChangeTask():
            return control.change(soul, command)
        case agents.HandOn():
            return control.hand_on(soul, command)
        case agents.Claim():
            return publications.claim(soul, command)
        case agents.Unclaim():
            return publications.unclaim(soul, command)
        case agents.MarkPublished():
            return publications.mark(soul, command)
