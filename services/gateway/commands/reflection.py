"""The owner reads the bot's notebooks, asks for a reflection, or removes a lesson."""

import re
from functools import partial

from services.gateway.commands import paging
from services.gateway.commands.command import Call, Command, Reply
from shared.messages.paging import Page
from shared.messages.reflection import REMOVE_LESSON, Browse, ReflectNow, RemoveLesson, Shelf

_NOTHING_YET: dict[Shelf, str] = {
    "reflect": "I have not reflected yet. I do so in the night after we talk, or on /reflect now.",
    "lessons": "I have drawn no lesson yet. Corrections and 👍 or 👎 on my answers teach me.",
    "diary": "My diary is empty. I write in it on the evening of a day when we talk.",
    "dreams": "I have not dreamt yet. I dream in the small hours after a day when we talk.",
}


async def browse(shelf: Shelf, call: Call) -> Reply:
    page = await call.ask_soul(Browse(shelf=shelf, page=paging.wanted(call)), Page)
    return paging.shown(page, shelf, _NOTHING_YET[shelf])


async def reflect(call: Call) -> Reply | str:
    if call.argument.lower() != "now":
        return await browse("reflect", call)
    refusal = await call.change_soul(ReflectNow(id=f"{call.chat.key}:{call.delivery.id}"))
    if call.desk.runtime.standing.current.starts_background(exploring=False):
        return refusal or "I'm thinking it over, and will send what I find."
    return refusal or "I'll reflect once background work can run again. /status says why it waits."


async def lessons(call: Call) -> Reply | str:
    verb, _, number = call.argument.partition(" ")
    if verb.lower() == "remove":
        return await _remove(number.strip(), call)
    return await browse("lessons", call)


async def _remove(number: str, call: Call) -> str:
    if not (found := re.fullmatch(r"#?([0-9]{1,9})", number)):
        return "Give the lesson's number: /lessons remove 3"
    refusal = await call.change_soul(RemoveLesson(number=int(found[1])))
    return refusal or f"Removed lesson {int(found[1])}."


COMMANDS = (
    Command("reflect", reflect, "Read my reflections, or ask for one: /reflect now"),
    Command("lessons", lessons, "Show what I have learnt, or remove a lesson"),
    Command("diary", partial(browse, "diary"), "Read my diary"),
    Command("dreams", partial(browse, "dreams"), "Read my dreams"),
)
BUTTONS = (*COMMANDS, Command(REMOVE_LESSON, lambda call: _remove(call.argument, call)))
