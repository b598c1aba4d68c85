"""The model's one tool for reminders. Soulstore checks each call, and confirms it to the person."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field

from services.cognition.core.proposals import propose
from shared.messages.base import Text
from shared.messages.proposals import ProposeRoutine
from shared.messages.reminders import Agenda, DropReminder, Entry, SetReminder, ShowReminders
from shared.messages.turns import ForTicket
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.streams import SOUL_REQUESTS
from shared.timing import Timing

_EVERY = re.compile(r"(?:([0-9]{1,4}) ?)?(minute|hour|day|week|month|year)s?\b(.*)")
_WEEK = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_DAYS: dict[str, tuple[int, ...]] = {
    **{name[:length]: (day,) for day, name in enumerate(_WEEK) for length in (3, 4, 9)},
    "weekday": (0, 1, 2, 3, 4),
    "weekend": (5, 6),
}
_EXAMPLES = "day, 3 hours, month, year, mon wed, 2 weeks fri"


class ToRemind(BaseModel):
    action: Literal["set", "list", "cancel"]
    text: Text = ""
    at: str = Field("", description="first time: YYYY-MM-DDTHH:MM")
    in_minutes: float | None = None
    every: str = Field("", description=f"e.g. {_EXAMPLES}")
    until: date | None = None
    routine: bool = False
    id: str = Field("", description="to cancel")


async def _remind(wanted: ToRemind, use: Use) -> str:
    ticket = use.ticket.id
    if wanted.action == "list":
        agenda = await _ask(ShowReminders(ticket=ticket), use)
        return "\n".join(map(_line, agenda.entries)) or "There are none."
    if wanted.action == "cancel":
        await _ask(DropReminder(ticket=ticket, id=wanted.id), use)
        return "Cancelled, and the person is told."
    timing = _timing(wanted, await use.runtime.local_time(use.ticket.person))
    if wanted.routine:
        routine = ProposeRoutine(ticket=ticket, id=use.id, text=wanted.text, timing=timing)
        return await propose(routine, use)
    done = await _ask(SetReminder(ticket=ticket, id=use.id, text=wanted.text, timing=timing), use)
    [entry] = done.entries
    return f"Set as {entry.reminder.id}: {entry.when}. The person is shown that time already."


def _line(entry: Entry) -> str:
    each = entry.reminder
    return f"{each.id} {each.kind}, {entry.when}: {each.quoted(40)}"


async def _ask(request: ForTicket, use: Use) -> Agenda:
    agenda = await use.runtime.bus.ask(SOUL_REQUESTS, request, Agenda)
    if agenda.refusal:
        raise ToolFailed(agenda.refusal)
    return agenda


def _timing(wanted: ToRemind, now: datetime) -> Timing:
    repeats, minutes = _repetition(wanted.every), wanted.in_minutes
    if wanted.at and minutes:
        raise ToolFailed("Give `at` or `in_minutes`, not both.")
    try:
        if wanted.at:
            start = _local(wanted.at, now)
        elif minutes is not None:
            start = (now.astimezone(UTC) + timedelta(minutes=minutes)).astimezone(now.tzinfo)
        elif repeats.get("unit") in ("minute", "hour"):
            start = now
        else:
            raise ToolFailed("Give `at` or `in_minutes`.")
        start = start.replace(microsecond=0)
        return Timing(start=start, exact=not wanted.at, until=wanted.until, **repeats)
    except (OverflowError, ValueError):
        raise ToolFailed("That time or repetition is out of range.") from None


def _local(at: str, now: datetime) -> datetime:
    """A time alone is today's. An offset is refused, since models add a Z to local times."""
    day, clock = re.findall(r"(?s)^(?:(.{10})[T ])?(.*)", at.strip())[0]
    try:
        hour = time.fromisoformat(clock.zfill(5))
        if ":" in clock and not hour.tzinfo:
            return datetime.combine(date.fromisoformat(day) if day else now, hour, now.tzinfo)
    except ValueError:
        pass
    raise ToolFailed(f"Give `at` as YYYY-MM-DDTHH:MM in {now.tzinfo}, with no offset.")


def _repetition(every: str) -> dict[str, Any]:
    if not (every := every.strip().lower().removeprefix("every ")):
        return {}
    count, unit, days = found.groups() if (found := _EVERY.match(every)) else ("", "week", every)
    named = [_DAYS.get(word.rstrip("s"), ()) for word in days.replace(",", " ").split()]
    if not all(named) or (named and unit != "week"):
        raise ToolFailed(f"I can't repeat like that. `every` is one such as: {_EXAMPLES}.")
    return {"unit": unit, "count": int(count or 1), "weekdays": sum(named, ())}


REMINDERS = Tool("reminders", prompt(__file__, "reminders_tool"), ToRemind, _remind, acts=True)
