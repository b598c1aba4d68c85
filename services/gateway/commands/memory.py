"""What the bot knows about a person, and its end."""

import re
from contextlib import suppress
from functools import partial

from services.gateway.commands import confirmation, dead_letters, workspace
from services.gateway.commands.command import Call, Reply
from services.gateway.media import lingering
from shared.bus import NoReply
from shared.messages import memory
from shared.messages.base import Button, signed
from shared.messages.soul import Fact

ERASE, PAGE = "erase", "memory"
_ERASE_SECONDS = 120
_ERASING = "Erasing… I will say when it is done."
_NOT_YET = (
    "My memory is busy or away, and will erase this as soon as it can. The same /forget shows "
    "whether it has. Backups from before then still hold it."
)
_VOID = "My memory changed or went away just now, so that button erases nothing. Please ask again."
_REPLACING = re.compile(r"#([0-9]{1,9})\s+(.+)", re.DOTALL)
_SOURCES = {
    "person": "from you",
    "import": "imported",
    "forward": "from a forward",
    "web": "from a web page",
    "file": "from a file",
}


class _ToErase(memory.Selection):
    and_workspace: bool = False
    letters: tuple[str, ...] = ()
    takes_a_while: bool = False


async def remember(call: Call) -> str:
    if not call.argument or not call.said:
        return "To keep a fact: /remember I live in Oslo\nTo update fact 3: /remember #3 TEXT"
    replacing = _REPLACING.fullmatch(call.argument)
    text = replacing[2] if replacing else call.argument
    command = memory.Remember(
        id=f"{call.chat.key}:{call.said.id}",
        scope=_scope(call),
        text=text if call.chat.is_private else signed(call.person.label, text),
        replaces=int(replacing[1]) if replacing else None,
    )
    kept = await call.ask_soul(command, memory.Kept)
    return kept.refusal or f"Kept as #{kept.number}."


async def show(call: Call) -> Reply:
    page = int(call.argument) if re.fullmatch(r"[0-9]{1,6}", call.argument) else 1
    known = await call.ask_soul(memory.ListFacts(scope=_scope(call), page=page), memory.Known)
    zone = (await call.desk.access.profile()).zone(call.desk.runtime.settings)
    facts = "\n".join(_line(fact, f"{fact.at.astimezone(zone):%Y-%m-%d}") for fact in known.facts)
    about = "you" if call.chat.is_private else "this group"
    text = (
        f"{facts or f'I have noted no facts about {about}. /remember adds one.'}\n\n"
        f"I can also recall {_count(known.records, 'past exchange')}. /forget erases."
    )
    older = Button(label="Older facts", action=f"{PAGE}:{known.page + 1}")
    return Reply(text, (older,) if known.page < known.pages else ())


async def forget(call: Call) -> Reply | str | None:
    if not call.chat.is_private and not call.person.is_host:
        return "This group's memory is everyone's, so only my owner can erase from it."
    if not call.argument:
        return (
            "/forget WORDS erases what holds all those words, /forget #3 a fact with its exchange, "
            "and /forget everything all that I know of you. I ask first."
        )
    words = None if call.argument.lower() == "everything" else call.argument
    query = memory.FindToForget(scope=_scope(call), words=words)
    found = await call.ask_soul(query, memory.Forgettable)
    held = await workspace.list_files(call, _scope(call)) if words is None else None
    has_files = held is not None and not held.is_empty
    letters = () if call.argument.startswith("#") else await dead_letters.to_forget(call, words)
    hints = [f"That is in a skill, which stays until: /skills remove {s}" for s in found.skills]
    if found.refusal or not (found.selection.ids or found.turns or has_files or letters):
        return found.refusal or "\n".join(hints) or "I hold nothing like that."
    amount = f"{_count(found.facts, 'fact')} and {_count(found.turns, 'exchange')}"
    amount = f"{_count(found.reminders, 'reminder')}, {amount}" if found.reminders else amount
    amount += f", with {_count(found.notes, 'note')} of my own on that" * bool(found.notes)
    amount += ", and all files in the workspace," * has_files
    hints += [f"That includes {_count(len(letters), 'message')} that I set aside."] * bool(letters)
    samples = (f"• {line}" for line in found.samples)
    question = "\n".join([f"Erase {amount} for good?", *samples, *hints])
    doomed = _ToErase(
        **dict(found.selection),
        and_workspace=words is None,
        letters=letters,
        takes_a_while=found.takes_a_while,
    )
    if not found.unlisted:
        return await confirmation.ask(call, question, "Erase", ERASE, doomed)
    listed = partial(_with_its_turns, call, doomed, found.unlisted)
    return None if await confirmation.ask_first(call, question, "Erase", ERASE, listed) else _VOID


async def _with_its_turns(call: Call, doomed: _ToErase, query: memory.ListTurns) -> _ToErase | None:
    with suppress(NoReply):
        if packed := (await call.ask_soul(query, memory.ListedTurns)).packed:
            return doomed.model_copy(update={"packed": packed})
    return None


async def erase(call: Call) -> str | None:
    doomed = await confirmation.still_open(call, _ToErase)
    if not doomed:
        return confirmation.EXPIRED
    if doomed.takes_a_while:
        told = doomed.model_copy(update={"takes_a_while": False})
        await confirmation.tell_once(call, _ERASING, told)
    await lingering.forget(call.desk.turns.conversations, doomed.scope)
    await dead_letters.erase(call, doomed.letters)
    said = await _erase_from_soul(call, doomed)
    if doomed.and_workspace:
        said = f"{said} {await workspace.clear(call, doomed.scope)}"
    await confirmation.conclude(call, said)
    return None


async def _erase_from_soul(call: Call, selection: memory.Selection) -> str:
    order = memory.Erase(selection=selection)
    try:
        erased = await call.ask_soul(order, memory.Erased, _ERASE_SECONDS)
    except NoReply:
        return _NOT_YET
    if erased.refusal:
        return erased.refusal
    if not call.chat.is_private:
        return "Erased. This chat's history and my backups are out of my reach."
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
