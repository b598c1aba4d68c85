"""The owner's skills, and those that the bot drafts."""

from services.gateway.commands import confirmation
from services.gateway.commands.command import Call, Command, Desk, Reply
from services.gateway.commands.offers import Offer, Unfit
from services.gateway.media.downloads import NotDownloaded
from shared.messages import skills
from shared.messages.base import Attachment
from shared.messages.proposals import ProposeSkill
from shared.messages.skills import INSTRUCTIONS, Added, AddSkill, RemoveSkill
from shared.streams import GATEWAY, SOUL_COMMANDS
from shared.tickets import Ticket
from shared.tokens import clip
from shared.transit import put_file
from shared.unseen import is_hidden

_REPLACE, _REMOVE = "replace_skill", "remove_skill"
_SAVING_SECONDS = 60
_DESCRIPTION_TOKENS = 30
_DRAFT_CHARACTERS, _SHOWN_CHARACTERS = 20_000, 3000
_REFUSED = "I can't take that skill: {why}."
_TO_ADD = (
    f"To add one, send me its {INSTRUCTIONS} or zip with the caption /skills add, "
    "or ask me to write one."
)
_USAGE = f"/skills show NAME sends one, and /skills remove NAME removes it. {_TO_ADD}"


async def manage(call: Call) -> Reply | str:
    match call.argument.split(maxsplit=1):
        case []:
            return await _list(call)
        case ["add", *_]:
            return await _add_what_was_sent(call)
        case ["show", name]:
            copy = await call.ask_soul(skills.ShowSkill(name=name), skills.Copy)
            return copy.refusal or Reply(f"The skill {name}:", attachment=copy.attachment)
        case ["remove", name]:
            if name not in await _descriptions(call):
                return skills.NO_SUCH_SKILL
            question = f"Remove the skill {name}, with all its files?"
            return await confirmation.ask(call, question, "Remove", _REMOVE, RemoveSkill(name=name))
    return _USAGE


async def remove(call: Call) -> str:
    if not (command := await confirmation.confirmed(call, RemoveSkill)):
        return confirmation.EXPIRED
    return await call.change_soul(command) or f"Removed the skill {command.name}."


async def replace(call: Call) -> Reply | str:
    command = await confirmation.confirmed(call, AddSkill)
    return await _add(call, command) if command else confirmation.EXPIRED


async def _descriptions(call: Call) -> dict[str, str]:
    return (await call.ask_soul(skills.ListSkills(), skills.Listed)).descriptions


async def _list(call: Call) -> str:
    known = await _descriptions(call)
    lines = "\n".join(f"{name}: {clip(text, _DESCRIPTION_TOKENS)}" for name, text in known.items())
    return f"{lines}\n\n{_USAGE}" if known else f"I have no skills yet. {_TO_ADD}"


async def _add_what_was_sent(call: Call) -> Reply | str:
    if call.chat.is_terminal:
        return "In a terminal, run: metabot soul add-skill PATH"
    if not (call.said and call.said.files and call.desk.fetch):
        return _TO_ADD
    file = call.said.files[-1]  # the message's own, or else the one that it replies to
    if (file.size or 0) > skills.MOST_BYTES:
        return _REFUSED.format(why=f"it has over {skills.MOST_BYTES // 2**20} MB")
    try:
        content = await call.desk.fetch(file.id, skills.MOST_BYTES)
    except NotDownloaded as why:
        return _REFUSED.format(why=why)
    sent = await put_file(call.desk.runtime.bus.redis, GATEWAY, file.name, content)
    return await _add(call, AddSkill(file=sent))


async def _add(call: Call, command: AddSkill) -> Reply | str:
    added = await call.ask_soul(command, Added, _SAVING_SECONDS)
    if added.occupied:
        question = f"I have a different skill named {added.name}. Replace it?"
        replacing = AddSkill(file=command.file, replace=True)
        return await confirmation.ask(call, question, "Replace", _REPLACE, replacing)
    await call.desk.runtime.bus.redis.delete(command.file.key)
    return added.report or _REFUSED.format(why=added.refusal)


async def _describe(draft: ProposeSkill, _: Ticket, desk: Desk) -> Reply:
    if len(draft.text) > _DRAFT_CHARACTERS:
        raise Unfit(f"A draft has up to {_DRAFT_CHARACTERS:,} characters.")
    if any(map(is_hidden, draft.text)):
        raise Unfit("The draft has invisible characters, which your owner could not check.")
    tried = await desk.runtime.bus.ask(SOUL_COMMANDS, skills.TrySkill(text=draft.text), Added)
    if tried.refusal:
        raise Unfit(tried.refusal)
    if tried.occupied and not draft.replace:
        raise Unfit("There is a skill of that name. Choose another, or set replace.")
    if draft.replace and not tried.occupied:
        raise Unfit("There is no different skill of that name to replace.")
    question = f"Shall I save this skill as {tried.name}?"
    if draft.replace:
        question += " It replaces the instructions of the one that I have under that name."
    if len(draft.text) <= _SHOWN_CHARACTERS:
        return Reply(f"{question}\n\n{draft.text}")
    return Reply(f"{question} Its whole text is in the file.", attachment=await _file(draft, desk))


async def _carry_out(draft: ProposeSkill, call: Call) -> Reply | str:
    return await _add(call, AddSkill(file=await _file(draft, call.desk), replace=draft.replace))


async def _file(draft: ProposeSkill, desk: Desk) -> Attachment:
    return await put_file(desk.runtime.bus.redis, GATEWAY, INSTRUCTIONS, draft.text.encode())


OFFER = Offer("Save", _describe, _carry_out)
COMMANDS = (Command("skills", manage, "List, show, add or remove skills"),)
BUTTONS = (Command(_REPLACE, replace), Command(_REMOVE, remove))
