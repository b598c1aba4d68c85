"""Reminders, and routines: reminders whose text is a prompt to run."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated

from pydantic import AwareDatetime, Field

from shared.messages.base import Chat, InChat, Person, Text, Value
from shared.messages.soul import SoulCommand, SoulQuery
from shared.messages.turns import ForTicket
from shared.timing import Timing, spoken
from shared.tokens import clip

TEXT_CHARACTERS = 2000
_MINUTES_APART = {"reminder": 5, "routine": 60}


class Wish(Value, extra="allow"):
    """What someone asked for."""

    text: Text
    timing: Timing
    routine: bool = False

    @property
    def kind(self) -> str:
        return "routine" if self.routine else "reminder"

    def quoted(self, tokens: int = TEXT_CHARACTERS) -> str:
        """On one line, and no character of it can end the quotation."""
        return json.dumps(clip(" ".join(self.text.split()), tokens), ensure_ascii=False)

    def objection(self, now: datetime, zone: tzinfo) -> str | None:
        if not self.text.strip() or len(self.text) > TEXT_CHARACTERS:
            return f"A {self.kind} needs a text of 1 to {TEXT_CHARACTERS:,} characters."
        least = _MINUTES_APART[self.kind]
        if (period := self.timing.period) and period < timedelta(minutes=least):
            return f"A {self.kind} can repeat every {least} minutes at most."
        first = next(self.timing.moments(zone, now, None), None)
        if not first or first.astimezone(UTC) <= now:
            return f"That time is in the past. It is now {spoken(now, zone)}."
        return None


class Reminder(Wish):
    """An entry of `reminders.json`. This is a stored format: see `docs/reminders.md`."""

    id: Annotated[str, Field(pattern=r"^[0-9a-z]{1,16}$")]
    person: Person
    chat: Chat
    since: AwareDatetime
    last: AwareDatetime | None = None  # the latest moment that it rang for
    ended: AwareDatetime | None = None  # it rang for the last time, or was cancelled

    @property
    def scope(self) -> str:
        return self.chat.scope(self.person)

    def moments(self, zone: tzinfo) -> Iterator[datetime]:
        return iter(()) if self.ended else self.timing.moments(zone, self.since, self.last)


class Entry(Value):
    reminder: Reminder
    when: str  # in words, with the zone

    def report(self, verb: str) -> str:
        return f"{verb} a {self.reminder.kind}: {self.when}.\n{self.reminder.text}"


class Agenda(Value):
    """Soulstore's answer to all of these: the entries that were asked for, set or cancelled."""

    entries: tuple[Entry, ...] = ()
    refusal: str | None = None


class SetReminder(ForTicket):
    """It names no routine: only gateway can add one."""

    id: str
    text: Text
    timing: Timing


class ShowReminders(ForTicket):
    pass


class DropReminder(ForTicket):
    id: str


class ListReminders(SoulQuery):
    scope: str


class _FromPerson(SoulCommand):
    person: Person
    chat: Chat
    id: str


class AddRoutine(_FromPerson):
    wish: Wish


class CancelReminder(_FromPerson):
    pass


class Snooze(_FromPerson):
    firing: int  # each can be snoozed once
    minutes: int


class Confirmation(InChat):
    """What the model really did, in soulstore's words."""

    id: str
    person: Person
    text: Text


class ReminderDue(InChat):
    reminder: Reminder
    due: AwareDatetime
    ticket: str | None = None  # for a routine, if guardian allows background work

    @property
    def firing(self) -> int:
        return int(self.due.timestamp())


NOT_YOURS = "That is someone else's."
REQUESTS = (SetReminder, ShowReminders, DropReminder)
COMMANDS = (ListReminders, AddRoutine, CancelReminder, Snooze)
