"""Who the bot is: its name, its values and its genesis."""

from services.gateway.commands import confirmation, integrity
from services.gateway.commands.command import Call, Command, Reply
from services.gateway.commands.integrity import verdict
from shared.messages import integrity as messages
from shared.streams import SOUL_COMMANDS

SEAL = "seal"
_DISPUTES_NAMED = 10


async def show_soul(call: Call) -> str:
    portrait = await _portrait(call)
    me, zone = (
        portrait.character,
        (await call.desk.access.profile()).zone(call.desk.runtime.settings),
    )
    traits = (f"{name.replace('_', ' ')} {level:.2f}" for name, level in me.traits.items())
    lines = [
        _introduction(me.name),
        f"I first woke on {portrait.born.astimezone(zone):%Y-%m-%d}." if portrait.born else "",
        f"Values: {'; '.join(me.values) or 'none'}",
        f"Traits: {', '.join(traits) or 'none'}",
        f"Mood: {me.mood}, energy {me.energy:.0%}",
        f"Chapter 0 is {'sealed' if portrait.sealed else 'not sealed yet'}: /genesis",
        portrait.fingerprint and f"Fingerprint: {portrait.fingerprint}",
        _standing(portrait.disputed),
    ]
    if portrait.disputed:
        await call.desk.runtime.bus.publish(SOUL_COMMANDS, messages.RepeatDisputes())
    return "\n".join(filter(None, lines))


async def name(call: Call) -> Reply | str:
    if call.argument:
        return await verdict(call, messages.SetName(id=_id(call), text=call.argument))
    return f"{_introduction((await _portrait(call)).character.name)} /name NAME changes that."


async def values(call: Call) -> Reply | str:
    match _verb_and_text(call):
        case "add", text if text:
            return await verdict(call, messages.AddValue(id=_id(call), text=text))
        case "remove", text if text:
            return await verdict(call, messages.RemoveValue(id=_id(call), text=text))
    held = (await _portrait(call)).character.values
    listed = "\n".join(f"{number}. {value}" for number, value in enumerate(held, 1))
    return f"{listed or 'I hold no values.'}\n\n/values add TEXT, or /values remove NUMBER"


async def genesis(call: Call) -> Reply | str:
    portrait = await _portrait(call)
    match _verb_and_text(call):
        case "add", text if text:
            return await verdict(call, messages.AddChapter(id=_id(call), text=text))
        case "seal", _ if portrait.sealed:
            return "Chapter 0 is sealed and cannot change. /genesis add TEXT adds a chapter."
        case "seal", text:
            seal = messages.SealGenesis(id=_id(call), text=text or portrait.character.chapter_zero)
            question = f"Seal this as my Chapter 0? It can never change again.\n\n{seal.text}"
            return await confirmation.ask(call, question, "Seal", SEAL, seal)
    return _genesis_text(portrait)


async def seal_genesis(call: Call) -> Reply | str:
    seal = await confirmation.confirmed(call, messages.SealGenesis)
    return await verdict(call, seal) if seal else confirmation.EXPIRED


def _genesis_text(portrait: messages.Portrait) -> str:
    unsealed = "/genesis seal TEXT writes Chapter 0 for good, and /genesis seal keeps this one.\n"
    parts = [
        f"Chapter 0 ({'sealed' if portrait.sealed else 'not sealed yet'})",
        portrait.character.chapter_zero,
        portrait.later_chapters,
        f"{'' if portrait.sealed else unsealed}/genesis add TEXT adds a chapter.",
    ]
    return "\n\n".join(filter(None, parts))


def _standing(disputed: tuple[str, ...]) -> str:
    if not disputed:
        return "Every file matches my ledger."
    more = len(disputed[_DISPUTES_NAMED:])
    names = ", ".join(disputed[:_DISPUTES_NAMED]) + f" and {more} more" * bool(more)
    return f"Changed from outside, and waiting for your word: {names}"


def _introduction(my_name: str | None) -> str:
    return f"I am {my_name}." if my_name else "I have no name yet."


def _verb_and_text(call: Call) -> tuple[str, str]:
    verb, text, *_ = *call.argument.split(maxsplit=1), "", ""
    return verb.lower(), text


def _id(call: Call) -> str:
    """The same for a message that is delivered twice."""
    return f"{call.chat.key}:{call.delivery.id}"


async def _portrait(call: Call) -> messages.Portrait:
    return await call.ask_soul(messages.DescribeSoul(), messages.Portrait)


COMMANDS = (
    Command("soul", show_soul, "Show who I am, and whether my files are intact"),
    Command("name", name, "Show or give my name: /name NAME"),
    Command("values", values, "Show, add or remove my values"),
    Command("genesis", genesis, "Show, seal or continue my genesis"),
    *integrity.COMMANDS,
)

BUTTONS = (Command(SEAL, seal_genesis), *integrity.BUTTONS)
