"""Curiosity, milestones, and whether the bot writes first."""

from services.gateway.commands import paging
from services.gateway.commands.command import Call, Command, Reply
from services.gateway.commands.integrity import verdict
from shared.messages import companionship as messages
from shared.messages.paging import Page
from shared.messages.soul import SetReachingOut
from shared.settings import Settings
from shared.web import has_web

_CURIOSITY, _MILESTONES = "curiosity", "milestones"
_NO_QUESTIONS = "No question is waiting, and I have looked nothing up yet."
_HOW_TO_ADD = "/curiosity add QUESTION gives me one."
_IS_OFF = "METABOT_INNER_LIFE is off, so for now I do none of that."
_NO_WEB = "I can't search the web with these settings, so questions only wait."
_WRITES_FIRST = (
    "I write first when I have something to say: at most twice a day, never in quiet hours, and "
    "less if you don't answer. /reachout off stops that."
)
_KEEPS_QUIET = "I don't write first. Reminders and warnings still come. /reachout on changes that."


async def curiosity(call: Call) -> Reply:
    verb, text, *_ = *call.argument.split(maxsplit=1), "", ""
    if verb.lower() == "add":
        once = f"{call.chat.key}:{call.delivery.id}"
        reply = await verdict(call, messages.AddQuestion(id=once, text=text))
    else:
        page = await call.ask_soul(messages.ListCuriosity(page=paging.wanted(call)), Page)
        reply = paging.shown(page, _CURIOSITY, _NO_QUESTIONS)
        reply = Reply(f"{reply.text}\n\n{_HOW_TO_ADD}", reply.buttons)
    return Reply(f"{reply.text} {_why_not(call.desk.runtime.settings)}".strip(), reply.buttons)


async def drop(call: Call) -> Reply:
    return await verdict(call, messages.DropQuestion(id=call.argument))


async def milestones(call: Call) -> Reply:
    page = await call.ask_soul(messages.ListMilestones(page=paging.wanted(call)), Page)
    return paging.shown(page, _MILESTONES, "I have no milestones yet.")


async def reach_out(call: Call) -> str:
    word = call.argument.lower()
    if word not in ("", "on", "off"):
        return "Say /reachout on or /reachout off."
    if word and (refusal := await call.change_soul(SetReachingOut(on=word == "on"))):
        return refusal
    if not (await call.desk.access.profile()).reaches_out:
        return _KEEPS_QUIET
    is_off = call.desk.runtime.settings.inner_life == "off"
    return f"{_WRITES_FIRST} {_IS_OFF}" if is_off else _WRITES_FIRST


def _why_not(settings: Settings) -> str:
    if settings.inner_life == "off":
        return "METABOT_INNER_LIFE is off, so questions only wait."
    return "" if has_web(settings.standard_model, settings) else _NO_WEB


COMMANDS = (
    Command(_CURIOSITY, curiosity, "Show what I wonder about and found, or add a question"),
    Command(_MILESTONES, milestones, "Show my milestones and life story"),
    Command("reachout", reach_out, "Let me write first, or not: /reachout off"),
)
BUTTONS = (
    Command(_CURIOSITY, curiosity),
    Command(_MILESTONES, milestones),
    Command(messages.DROP_QUESTION, drop),
)
