"""Reading an agent's file, and drafting one."""

from pydantic import BaseModel, Field

from services.cognition.core.proposals import propose
from shared.messages.agents import Described, ReadAgent
from shared.messages.base import Text
from shared.messages.proposals import ProposeAgent
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.streams import SOUL_REQUESTS


class ToRead(BaseModel):
    name: Text = ""


class Draft(BaseModel):
    name: Text
    file: Text = Field(description="the whole file")


async def _read(wanted: ToRead, use: Use) -> str:
    question = ReadAgent(ticket=use.ticket.id, name=wanted.name)
    found = await use.runtime.bus.ask(SOUL_REQUESTS, question, Described)
    if found.refusal:
        raise ToolFailed(found.refusal)
    return found.text


async def _propose(draft: Draft, use: Use) -> str:
    text = f"{draft.file.strip()}\n"
    return await propose(
        ProposeAgent(ticket=use.ticket.id, id=use.id, name=draft.name, text=text), use
    )


AGENT_TOOLS = (
    Tool("read_agent", prompt(__file__, "read_agent_tool"), ToRead, _read),
    Tool("propose_agent", prompt(__file__, "propose_agent_tool"), Draft, _propose, acts=True),
)
