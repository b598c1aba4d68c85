"""A person's reminders and routines, and the zone that their times are in."""

import asyncio
import re
import zoneinfo

from services.gateway.commands.command import Call, Command, Desk, Reply
from services.gateway.commands.confirmation import EXPIRED
from services.gateway.commands.offers import Offer, Unfit
from shared.messages import reminders
from shared.messages.base import Button, Message
from shared.messages.proposals import ProposeRoutine
from shared.messages.reminders import Agenda, ReminderDue
from shared.messages.soul import SetZone
from shared.tickets import Ticket
from shared.tokens import clip

_LIST, _CANCEL, _SNOOZE = "reminders", "unremind", "snooze"
_PAGE = 10
_SNOOZES = {"10": "10 min", "60": "1 hour", "1440": "1 day"}  # by minutes
_SNOOZED = re.compile(rf"(\w+):([0-9]{{1,12}}):({'|'.join(_SNOOZES)})")
_SEEN_ANYWAY = re.compile(r"[\s\u200c\u200d]")  # spaces, and the joiners of emoji and Persian
_ZONE_HINT = "Name a zone or its city: /timezone Europe/Berlin or /timezone New York"


def snooze_buttons(due: ReminderDue) -> tuple[Button, ...]:
    verb = f"{_SNOOZE}:{due.reminder.id}:{due.firing}"
    return tuple(
        Button(label=f"Snooze {label}", action=f"{verb}:{minutes}")
        for minutes, label in _SNOOZES.items()
    )


async def show(call: Call) -> Reply:
    return await _page(call, int(call.argument) if re.fullmatch("[0-9]{1,4}", call.argument) else 1)


async def cancel(call: Call) -> Reply | str:
    command = reminders.CancelReminder(person=call.person, chat=call.chat, id=call.argument)
    if (outcome := await _change(call, command, "Cancelled")) == EXPIRED:
        return outcome
    rest = await _page(call, 1)
    return Reply(f"{outcome}\n\n{rest.text}", rest.buttons)


async def snooze(call: Call) -> str:
    if not (pressed := _SNOOZED.fullmatch(call.argument)):
        return EXPIRED
    command = reminders.Snooze(
        person=call.person,
        chat=call.chat,
        id=pressed[1],
        firing=int(pressed[2]),
        minutes=int(pressed[3]),
    )
    return await _change(call, command, "Snoozed")


async def timezone(call: Call) -> str:
    runtime = call.desk.runtime
    if call.argument:
        names = await asyncio.to_thread(zones_called, call.argument)
        if len(names) != 1:
            return (
                f"Which one: {', '.join(names)}?" if names else f"I know no such zone. {_ZONE_HINT}"
            )
        change = SetZone(person=call.person, zone=zoneinfo.ZoneInfo(names[0]))
        if refusal := await call.change_soul(change):
            return refusal
    now = await runtime.local_time(call.person)
    advice = "Your reminders go by that clock." if call.argument else _ZONE_HINT
    return f"Your zone is {now.tzinfo}, where it is {now:%a %H:%M}. {advice}"


def zones_called(words: str) -> list[str]:
    wanted = "_".join(words.casefold().split())
    known = sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})
    # Not by its last part: Etc/GMT+8 is eight hours west, and whoever types GMT+8 means east.
    places = (name for name in known if not name.startswith("Etc/"))
    return [name for name in known if name.casefold() == wanted] or [
        name for name in places if name.casefold().endswith(f"/{wanted}")
    ]


async def _page(call: Call, page: int) -> Reply:
    query = reminders.ListReminders(scope=call.chat.scope(call.person))
    entries = (await call.ask_soul(query, Agenda)).entries
    if not entries:
        return Reply("No reminders are set. Just ask me for one: “remind me at 17:00 to call Ann”.")
    first = min(max(page - 1, 0), (len(entries) - 1) // _PAGE) * _PAGE
    lines, buttons = [], []
    for number, entry in enumerate(entries[first : first + _PAGE], first + 1):
        each, text = entry.reminder, " ".join(entry.reminder.text.split())
        lines.append(f"{number}. {'Routine: ' * each.routine}{clip(text, 60)}\n{entry.when}")
        label = f"Cancel {number}: {clip(text, 8)}"
        buttons.append(Button(label=label, action=f"{_CANCEL}:{each.id}"))
    if first + _PAGE < len(entries):
        buttons.append(Button(label="Later ones", action=f"{_LIST}:{first // _PAGE + 2}"))
    return Reply("\n\n".join(lines), tuple(buttons))


async def _change(call: Call, command: Message, verb: str) -> str:
    done = await call.ask_soul(command, Agenda)
    if done.refusal == reminders.NOT_YOURS:
        return EXPIRED  # reception then leaves the buttons for their person
    return done.refusal or "\n".join(entry.report(verb) for entry in done.entries)


async def _describe(proposal: ProposeRoutine, ticket: Ticket, desk: Desk) -> Reply:
    wish, now = _routine(proposal), desk.runtime.clock.now()
    zone = (await desk.access.profile()).zone(desk.runtime.settings, ticket.person)
    if objection := wish.objection(now, zone):
        raise Unfit(objection)
    if not _SEEN_ANYWAY.sub("", wish.text).isprintable():  # the person must see all of it
        raise Unfit("A routine's prompt cannot hold invisible characters.")
    when = wish.timing.in_words(next(wish.timing.moments(zone, now, None)), zone)
    return Reply(f"Shall I set this routine?\nWhen: {when}.\nIt runs this prompt:\n\n{wish.text}")


async def _carry_out(proposal: ProposeRoutine, call: Call) -> str:
    wish = _routine(proposal)
    command = reminders.AddRoutine(person=call.person, chat=call.chat, id=proposal.id, wish=wish)
    return await _change(call, command, "Set")


def _routine(proposal: ProposeRoutine) -> reminders.Wish:
    return reminders.Wish(text=proposal.text, timing=proposal.timing, routine=True)


OFFER = Offer("Set routine", _describe, _carry_out, owner_only=False)
COMMANDS = (
    Command(_LIST, show, "List or cancel reminders and routines", owner_only=False),
    Command("timezone", timezone, "Show or set your zone: /timezone Berlin", owner_only=False),
)
BUTTONS = (
    Command(_LIST, show, owner_only=False),
    Command(_CANCEL, cancel, owner_only=False),
    Command(_SNOOZE, snooze, owner_only=False),
)
