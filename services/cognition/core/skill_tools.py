"""Loading a skill, and drafting one. Soulstore holds each reading against the ticket."""

import json

from pydantic import BaseModel

from services.cognition.core.proposals import propose
from services.cognition.core.workspace_tools import lay_out
from shared.messages.base import Text
from shared.messages.proposals import ProposeSkill
from shared.messages.skills import Reading, ReadSkill
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.streams import SOUL_REQUESTS


class ToLoad(BaseModel):
    name: Text
    file: Text | None = None
    part: int = 1


class Draft(BaseModel):
    name: Text
    description: Text
    instructions: Text
    replace: bool = False


async def _load(wanted: ToLoad, use: Use) -> str:
    question = ReadSkill(ticket=use.ticket.id, **dict(wanted))
    reading = await use.runtime.bus.ask(SOUL_REQUESTS, question, Reading)
    if reading.refusal:
        raise ToolFailed(reading.refusal)
    if not reading.files:
        return reading.text
    folder = f"skills/{reading.name}"
    try:
        await lay_out(use, folder, reading.files)
    except ToolFailed as why:
        return f"{reading.text}\n[You can read them with this tool, but not run them. {why}]"
    return f"{reading.text}\n[They are in the workspace, in {folder}/.]"


async def _propose(draft: Draft, use: Use) -> str:
    name, description = (json.dumps(x, ensure_ascii=False) for x in (draft.name, draft.description))
    text = f"---\nname: {name}\ndescription: {description}\n---\n\n{draft.instructions.strip()}\n"
    proposal = ProposeSkill(ticket=use.ticket.id, id=use.id, text=text, replace=draft.replace)
    return await propose(proposal, use)


_LOAD, _PROPOSE = prompt(__file__, "skill_tool"), prompt(__file__, "propose_skill_tool")
SKILL = Tool("skill", _LOAD, ToLoad, _load, "reading a skill", hearsay="file")
PROPOSE_SKILL = Tool("propose_skill", _PROPOSE, Draft, _propose, acts=True)
