"""What the bot knows about a person, and its end."""

import re

from services.gateway.commands import confirmation
from services.gateway.commands.command import Call, Reply
from shared.messages import memory
from shared.messages.base import Button
from shared.messages.soul import Fact

ERASE, PAGE = "erase", "memory"
_ERASE_SECONDS = 120
_REPLACING = re.compile(r"#([0-9]{1,9})\s+(.+)", re.DOTALL)
_SOURCES = {
    "person": "from you",
    "import": "imported",
    "forward": "from a forward",
    "web": "from a web page",
    "file": "from a file",
}


async def remember(call: Call) -> str:
    if not call.argument or not call.said:
        return "To keep a fact: /remember I live in Oslo\nTo update fact 3: /remember #3 TEXT"
    replacing = _REPLACING.fullmatch(call.argument)
    command = memory.Remember(
        id=f"{call.chat.key}:{call.said.id}",
        scope=_scope(call),
        text=replacing[2] if replacing else call.argument,
        replaces=int(replacing[1]) if replacing else None,
    )
    kept = await call.ask_soul(command, memory.Kept)
    return kept.refusal or f"Kept as #{kept.number}."


async def show(call: Call) -> Reply:
    page = int(call.argument) if re.fullmatch(r"[0-9]{1,6}", call.argument) else 1
    known = await call.ask_soul(memory.ListFacts(scope=_scope(call), page=page), memory.Known)
    zone = (await call.desk.access.profile()).zone(call.desk.runtime.settings)
    facts = "\n".join(_line(fact, f"{fact.at.astimezone(zone):%Y-%m-%d}") for fact in known.facts)
    text = (
        f"{facts or 'I have noted no facts about you. /remember adds one.'}\n\n"
        f"I can also recall {_count(known.records, 'past exchange')}. /forget erases."
    )
    older = Button(label="Older facts", action=f"{PAGE}:{known.page + 1}")
    return Reply(text, (older,) if known.page < known.pages else ())


async def forget(call: Call) -> Reply | str:
    if not call.argument:
        return (
            "/forget WORDS erases what holds all those words, /forget #3 a fact with its exchange, "
            "and /forget everything all that I know of you. I ask first."
        )
    words = None if call.argument.lower() == "everything" else call.argument
    query = memory.FindToForget(scope=_scope(call), words=words)
    found = await call.ask_soul(query, memory.Forgettable)
    if not found.selection.ids:
        return found.refusal or "I hold nothing like that."
    amount = f"{_count(found.facts, 'fact')} and {_count(found.turns, 'exchange')}"
    question = "\n".join([f"Erase {amount} for good?", *(f"• {line}" for line in found.samples)])
    return await confirmation.ask(call, question, "Erase", ERASE, found.selection)


async def erase(call: Call) -> str:
    selection = await confirmation.confirmed(call, memory.Selection)
    if not selection:
        return confirmation.EXPIRED
    erased = await call.ask_soul(memory.Erase(selection=selection), memory.Erased, _ERASE_SECONDS)
    if erased.refusal:
        return erased.refusal
    backups = (
        f"These backups still hold it: {', '.join(erased.backups)}."
        if erased.backups
        else "None of my backups holds it."
    )
    original = ", the files in my soul's original/ folder" * erased.spared_original
    return f"Erased. {backups} This chat's history{original} and other copies are out of my reach."


def _scope(call: Call) -> str:
    return call.chat.scope(call.person)


def _line(fact: Fact, day: str) -> str:
    note = ", superseded" if fact.superseded else ""
    return f"#{fact.number} {fact.text} ({day}, {_SOURCES[fact.source]}{note})"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
