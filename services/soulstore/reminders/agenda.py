"""What one person can do with the reminders of one scope."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

from services.soulstore.reminders import book
from services.soulstore.soul import Soul
from shared.messages.base import Chat, Person
from shared.messages.reminders import NOT_YOURS, Agenda, Entry, Reminder, Snooze, Wish
from shared.settings import Settings
from shared.timing import Timing

MOST = {"reminder": 100, "routine": 10}  # in each scope


@dataclass(frozen=True)
class Asker:
    person: Person
    chat: Chat
    by: str  # as the ledger names it
    settings: Settings

    @property
    def scope(self) -> str:
        return self.chat.scope(self.person)


def zone_of(soul: Soul, person: Person, settings: Settings) -> ZoneInfo:
    return soul.last_profile().zone(settings, person)


def listed(soul: Soul, scope: str, settings: Settings) -> Agenda:
    """Soonest first."""
    return _agenda(soul, settings, *(each for each in book.held(soul) if each.scope == scope))


def add(soul: Soul, asker: Asker, occasion: str, wish: Wish) -> Agenda:
    """Once for each occasion, however often it is asked."""
    new_id = hashlib.sha256(ascii((asker.scope, occasion)).encode()).hexdigest()[:16]
    if known := _find(soul, asker, new_id):
        if known.ended:
            return Agenda(refusal="That was set before, and has rung or been cancelled since.")
        return _agenda(soul, asker.settings, known)
    now = soul.clock.now()
    if objection := wish.objection(now, zone_of(soul, asker.person, asker.settings)):
        return Agenda(refusal=objection)
    others = listed(soul, asker.scope, asker.settings).entries
    if sum(each.reminder.kind == wish.kind for each in others) >= MOST[wish.kind]:
        return Agenda(refusal=f"There are {MOST[wish.kind]} {wish.kind}s already. Cancel one.")
    new = Reminder(
        id=new_id,
        person=asker.person,
        chat=asker.chat,
        since=now,
        text=wish.text,
        timing=wish.timing,
        routine=wish.routine,
    )
    book.put(soul, f"set {wish.kind}", asker.by, new)
    return _agenda(soul, asker.settings, new)


def cancel(soul: Soul, asker: Asker, reminder_id: str) -> Agenda:
    """The owner may cancel anyone's in a group."""
    known = _find(soul, asker, reminder_id)
    if not known or known.ended:
        return Agenda(refusal="There is no such reminder any more.")
    if known.person.id != asker.person.id and not asker.person.is_host:
        return Agenda(refusal=NOT_YOURS)
    cancelled = known.model_copy(update={"text": "", "ended": soul.clock.now()})
    book.put(soul, f"cancel {known.kind}", asker.by, cancelled)
    return _agenda(soul, asker.settings, known)


def snooze(soul: Soul, asker: Asker, command: Snooze) -> Agenda:
    """It comes again as a reminder of its own, and one that repeats keeps its times."""
    known = _find(soul, asker, command.id)
    if not known or not known.text:
        return Agenda(refusal="I no longer have that reminder.")
    if known.person.id != asker.person.id:
        return Agenda(refusal=NOT_YOURS)
    timing = Timing(start=soul.clock.now() + timedelta(minutes=command.minutes), exact=True)
    wish = Wish(text=known.text, timing=timing, routine=known.routine)
    return add(soul, asker, f"snooze {known.id} {command.firing}", wish)


def _find(soul: Soul, asker: Asker, reminder_id: str) -> Reminder | None:
    return next((r for r in book.held(soul) if (r.scope, r.id) == (asker.scope, reminder_id)), None)


def _agenda(soul: Soul, settings: Settings, *reminders: Reminder) -> Agenda:
    found = []
    for each in reminders:
        zone = zone_of(soul, each.person, settings)
        if upcoming := next(each.moments(zone), None):
            entry = Entry(reminder=each, when=each.timing.in_words(upcoming, zone))
            found.append((upcoming.timestamp(), entry))
    return Agenda(entries=tuple(entry for _, entry in sorted(found, key=lambda pair: pair[0])))
