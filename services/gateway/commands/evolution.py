"""Asking for a change to the bot's own code, and the owner's word on it."""

import re
from functools import partial

from services.gateway.commands.command import Call, Command, Desk, Reply
from services.gateway.commands.offers import Offer, Unfit
from shared.messages import evolution
from shared.messages.proposals import ProposeGoal
from shared.streams import GOALS
from shared.tickets import Ticket

_NUMBER = re.compile(r"#?([0-9]{1,9})")
_DECISION = re.compile(r"([0-9]{1,9}):([0-9a-f]+)")
_UNKNOWN = "That button no longer works."


async def evolve(call: Call) -> Reply | str:
    if not call.argument or not call.said:
        return "Say what should change: /evolve add a /dice command"
    once = f"{call.chat.key}:{call.delivery.id}"
    return await _ask(call, evolution.AddGoal(id=once, goal=call.argument))


async def goals(call: Call) -> Reply:
    return await _ask(call, evolution.ListGoals())


async def evolutions(call: Call) -> Reply:
    if number := _NUMBER.fullmatch(call.argument):
        return await _ask(call, evolution.ShowEvolution(number=int(number[1])))
    return await _ask(call, evolution.ListEvolutions())


async def older(call: Call) -> Reply | str:
    number = _NUMBER.fullmatch(call.argument)
    return await _ask(call, evolution.ListEvolutions(before=int(number[1]))) if number else _UNKNOWN


async def drop(call: Call) -> Reply | str:
    number = _NUMBER.fullmatch(call.argument)
    return await _ask(call, evolution.DropGoal(number=int(number[1]))) if number else _UNKNOWN


async def decide(approve: bool, call: Call) -> Reply | str:
    if not (pressed := _DECISION.fullmatch(call.argument)):
        return _UNKNOWN
    word = evolution.Decide(number=int(pressed[1]), digest=pressed[2], approve=approve)
    return await _ask(call, word)


async def _describe(proposal: ProposeGoal, _: Ticket, desk: Desk) -> Reply:
    if desk.runtime.settings.evolution == "off":
        raise Unfit("Your owner has turned evolution off.")
    if not 0 < len(proposal.goal.strip()) <= evolution.GOAL_CHARACTERS:
        raise Unfit(f"A goal has 1 to {evolution.GOAL_CHARACTERS:,} characters.")
    return Reply(f"Shall I try this change to my own code?\n\n{proposal.goal}")


async def _carry_out(proposal: ProposeGoal, call: Call) -> Reply:
    return await _ask(call, evolution.AddGoal(id=proposal.id, goal=proposal.goal))


async def _ask(call: Call, word: evolution.OwnersWord) -> Reply:
    account = await call.desk.runtime.bus.ask(GOALS, word, evolution.Account)
    return Reply(account.text, account.buttons, account.attachment)


OFFER = Offer("Evolve", _describe, _carry_out)
COMMANDS = (
    Command("evolve", evolve, "Change my own code: /evolve WHAT"),
    Command("goals", goals, "List or cancel the changes that wait"),
    Command("evolutions", evolutions, "Show past changes, or one diff: /evolutions N"),
)
BUTTONS = (
    Command(evolution.APPROVE, partial(decide, True)),
    Command(evolution.REJECT, partial(decide, False)),
    Command(evolution.DROP_GOAL, drop),
    Command(evolution.OLDER, older),
)
