"""What would change the bot for good. The model can only propose it; a person's button decides."""

from collections.abc import Sequence

from pydantic import BaseModel

from services.cognition.core.kits import Kit
from shared.messages.base import Text
from shared.messages.proposals import Proposal, ProposeGoal, ProposeNameAndZone
from shared.messages.soul import Done
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.streams import PROPOSALS


async def propose(proposal: Proposal, use: Use) -> str:
    if refusal := (await use.runtime.bus.ask(PROPOSALS, proposal, Done)).refusal:
        raise ToolFailed(refusal)
    return "The person sees it now, with a button. Nothing happens unless they press that."


class Goal(BaseModel):
    goal: Text


async def _propose_evolution(wanted: Goal, use: Use) -> str:
    return await propose(ProposeGoal(ticket=use.ticket.id, id=use.id, goal=wanted.goal), use)


PROPOSE_EVOLUTION = Tool(
    "propose_evolution",
    prompt(__file__, "propose_evolution_tool"),
    Goal,
    _propose_evolution,
    acts=True,
)


class NameAndZone(BaseModel):
    name: Text = ""
    zone: Text = ""


async def _propose_name_and_zone(wanted: NameAndZone, use: Use) -> str:
    return await propose(ProposeNameAndZone(ticket=use.ticket.id, id=use.id, **dict(wanted)), use)


PROPOSE_NAME_AND_ZONE = Tool(
    "propose_name_and_zone",
    prompt(__file__, "propose_name_and_zone_tool"),
    NameAndZone,
    _propose_name_and_zone,
    acts=True,
)


def growth_kit(*tools: Tool) -> Kit:
    async def listed(_: Use) -> Sequence[Tool]:
        return tools

    return Kit(
        "self",
        "propose your name, the person's time zone, a skill, an agent, or a change to your code",
        listed,
    )
