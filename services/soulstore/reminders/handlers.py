"""Reminders on the bus. Cognition reaches only those of its ticket's scope, and only in a chat."""

from collections.abc import Callable
from typing import Any

from services.soulstore.keeper import Keeper
from services.soulstore.reminders import agenda
from services.soulstore.reminders.agenda import Asker
from services.soulstore.reminders.alarms import Alarms
from shared.bus import Delivery, Handler
from shared.messages import reminders
from shared.messages.reminders import Agenda, Confirmation, Wish
from shared.runtime import Runtime
from shared.streams import SOUL_REMINDERS

_Command = reminders.AddRoutine | reminders.CancelReminder | reminders.Snooze
_Request = reminders.SetReminder | reminders.ShowReminders | reminders.DropReminder


class Reminders:
    def __init__(self, runtime: Runtime, keeper: Keeper, alarms: Alarms) -> None:
        self._runtime, self._settings = runtime, runtime.settings
        self._keeper, self._alarms = keeper, alarms
        self.commands: tuple[Handler, ...] = self.on_list, self.on_command

    async def on_list(self, query: reminders.ListReminders, _: Delivery) -> Agenda:
        return await self._keeper.read(agenda.listed, query.scope, self._settings)

    async def on_command(self, command: _Command, _: Delivery) -> Agenda:
        asker = Asker(command.person, command.chat, "gateway", self._settings)
        match command:
            case reminders.AddRoutine():
                return await self._change(agenda.add, asker, command.id, command.wish)
            case reminders.CancelReminder():
                return await self._change(agenda.cancel, asker, command.id)
            case reminders.Snooze():
                return await self._change(agenda.snooze, asker, command)

    async def on_request(self, request: _Request, _: Delivery) -> Agenda:
        ticket = await self._runtime.tickets.get(request.ticket)
        if not ticket or ticket.purpose != "chat" or not ticket.allows("reminders"):
            return Agenda(refusal="Reminders can be reached only while answering a person.")
        if isinstance(request, reminders.ShowReminders):
            return await self._keeper.read(agenda.listed, ticket.scope, self._settings)
        asker = Asker(ticket.person, ticket.chat, ticket.worker, self._settings)
        if isinstance(request, reminders.SetReminder):
            wish = Wish(text=request.text, timing=request.timing)
            verb, done = "Set", await self._change(agenda.add, asker, request.id, wish)
        else:
            verb, done = "Cancelled", await self._change(agenda.cancel, asker, request.id)
        for entry in done.entries:
            confirmation = Confirmation(
                id=f"{verb}:{entry.reminder.id}",
                person=ticket.person,
                chat=ticket.chat,
                text=entry.report(verb),
            )
            await self._runtime.bus.publish(SOUL_REMINDERS, confirmation)
        return done

    async def _change(self, work: Callable[..., Agenda], *arguments: Any) -> Agenda:
        async with self._alarms.lock:
            done = await self._keeper.write(work, *arguments)
        await self._alarms.update()
        return done
