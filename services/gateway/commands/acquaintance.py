"""The bot's name and the owner's zone, as the model understood them from a plain reply."""

import asyncio
from zoneinfo import ZoneInfo

from services.gateway.commands.command import Call, Desk, Reply
from services.gateway.commands.integrity import verdict
from services.gateway.commands.offers import Offer, Unfit
from services.gateway.commands.reminders import zones_called
from shared.messages.integrity import NAME_CHARACTERS, SetName
from shared.messages.proposals import ProposeNameAndZone
from shared.messages.soul import SetZone
from shared.tickets import Ticket


async def _describe(proposal: ProposeNameAndZone, _: Ticket, desk: Desk) -> Reply:
    name, lines = proposal.name.strip(), []
    if len(name) > NAME_CHARACTERS or not name.isprintable():
        raise Unfit(f"A name is one line of up to {NAME_CHARACTERS} visible characters.")
    if name:
        lines.append(f"My name: {name}")
    if zone := await _zone(proposal):
        now = desk.runtime.clock.now().astimezone(zone)
        lines.append(f"Your zone: {zone}, where it is {now:%a %H:%M}")
    if not lines:
        raise Unfit("Give a name, a zone or both.")
    return Reply("\n".join(["Have I got this right?", *lines]))


async def _carry_out(proposal: ProposeNameAndZone, call: Call) -> str:
    said = []
    if proposal.name.strip():
        said.append((await verdict(call, SetName(id=proposal.id, text=proposal.name))).text)
    if zone := await _zone(proposal):
        refusal = await call.change_soul(SetZone(person=call.person, zone=zone))
        said.append(refusal or f"Your zone is {zone}.")
    return " ".join(said)


async def _zone(proposal: ProposeNameAndZone) -> ZoneInfo | None:
    if not proposal.zone.strip():
        return None
    names = await asyncio.to_thread(zones_called, proposal.zone)
    if len(names) != 1:
        raise Unfit("Give the zone by its IANA name, such as Europe/Berlin.")
    return ZoneInfo(names[0])


OFFER = Offer("That's right", _describe, _carry_out)
