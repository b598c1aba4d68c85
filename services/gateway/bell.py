"""Delivers the reminders that are due, starts the routines, and confirms what the model set."""

from datetime import timedelta

from services.gateway.access import Access
from services.gateway.commands.reminders import snooze_buttons
from services.gateway.turns.errands import SILENCE, Errands, Excuse
from shared.bus import Delivery, Transaction
from shared.messages.base import Chat, Exchange, Person
from shared.messages.chat import Late, Outgoing
from shared.messages.reminders import Confirmation, ReminderDue
from shared.messages.turns import Obstacle
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.streams import OUTBOX
from shared.tickets import new_id, ticket_key
from shared.timing import spoken

_ROUTINE = prompt(__file__, "routine").format(silence=SILENCE)
_RANG = prompt(__file__, "reminded")
_LATE_AFTER = timedelta(minutes=3)
_REMEMBERED = timedelta(days=7)


class Bell:
    def __init__(self, runtime: Runtime, access: Access, errands: Errands) -> None:
        self._runtime, self._access, self._errands = runtime, access, errands

    async def on_confirmation(self, confirmation: Confirmation, delivery: Delivery) -> None:
        chat, key = confirmation.chat, f"gateway:reminder:{confirmation.id}"
        if await self._runtime.bus.redis.get(key):
            return
        # An empty record stores nothing. It tells a terminal that the answer is still to come,
        # and names the person, by whom /forget finds the message if it is set aside.
        record = self._record(confirmation.person, chat, "")
        async with delivery.transaction() as transaction:
            transaction.redis.set(key, "told", ex=_REMEMBERED)
            transaction.publish(OUTBOX, Outgoing(chat=chat, text=confirmation.text, record=record))

    async def on_due(self, message: ReminderDue, delivery: Delivery) -> None:
        key = f"gateway:reminder:{message.reminder.id}"  # its latest firing
        if (rung := await self._runtime.bus.redis.get(key)) and int(rung) >= message.firing:
            return
        async with delivery.transaction() as transaction:
            transaction.redis.set(key, message.firing, ex=_REMEMBERED)
            has_begun = False
            if await self._access.is_welcome(message.reminder.person, message.chat):
                if message.reminder.routine:
                    has_begun = await self._run(message, transaction)
                else:
                    for chat in await self._places(message.chat):
                        await self._ring(message, chat, transaction)
            if message.ticket and not has_begun:
                transaction.redis.delete(ticket_key(message.ticket))

    async def _places(self, chat: Chat) -> list[Chat]:
        """Nobody may be at the terminal by then."""
        other = await self._access.owners_chat() if chat.is_terminal else chat
        return [chat] if other == chat else [chat, other]

    async def _ring(self, message: ReminderDue, chat: Chat, transaction: Transaction) -> None:
        reminder = message.reminder
        whose = "" if chat.is_private else f" for {reminder.person.label}"
        zone = (await self._access.profile()).zone(self._runtime.settings, reminder.person)
        rung = reminder.model_copy(update={"last": message.due})
        ringing = Outgoing(
            chat=chat,
            text=f"Reminder{whose}: {reminder.text}",
            buttons=snooze_buttons(message),
            late=await self._late(message),
            not_after=next(rung.moments(zone), None),  # while Telegram is down they do not pile up
            record=self._record(reminder.person, chat, _RANG.format(text=reminder.quoted())),
        )
        transaction.publish(OUTBOX, ringing)

    async def _run(self, message: ReminderDue, transaction: Transaction) -> bool:
        """False if there is no open ticket to run it on."""
        routine, late = message.reminder, await self._late(message)
        excuse = Excuse(what=f"the routine {routine.quoted(40)}", buttons=snooze_buttons(message))
        if ticket := await self._runtime.tickets.get(message.ticket or ""):
            self._errands.begin(transaction, ticket, f"{routine.text}\n\n{_ROUTINE}", excuse, late)
            return True
        has_expired = message.ticket and self._runtime.standing.current.continues_background
        obstacle = Obstacle.DEADLINE if has_expired else Obstacle.HALTED
        record = self._record(routine.person, message.chat, "")
        transaction.publish(OUTBOX, excuse.message(record, obstacle, late))
        return False

    async def _late(self, message: ReminderDue) -> Late:
        zone = (await self._access.profile()).zone(self._runtime.settings, message.reminder.person)
        note = f"Late: this was due {spoken(message.due, zone)}."
        return Late(after=message.due + _LATE_AFTER, note=note)

    def _record(self, person: Person, chat: Chat, reply: str) -> Exchange:
        now = self._runtime.clock.now()
        return Exchange(id=new_id(), at=now, person=person, chat=chat, said=(), reply=reply)
