"""Which model answers, and what it is shown."""

from services.gateway.commands.command import Call
from shared.messages.soul import PinTier
from shared.messages.turns import ContextReport, DescribeContext, LayerUse
from shared.streams import TURNS
from shared.tickets import ticket_key
from shared.tiers import Tier

_NO_TOOLS = " It has no tools, so start a message with ? for a reminder, a search or a file."
_CHOICES = "/model light, standard or deep pins a tier; /model auto lets me choose."


async def model(call: Call) -> str:
    choice = call.argument.lower()
    if not choice:
        return await _last_routing(call)
    if choice not in ("auto", *Tier):
        return _CHOICES
    tier = None if choice == "auto" else Tier(choice)
    if refusal := await call.change_soul(PinTier(person=call.person.id, tier=tier)):
        return refusal
    await call.desk.turns.retry_blocked()
    if tier:
        warning = _NO_TOOLS if tier is Tier.LIGHT else ""
        return f"Pinned to {tier} ({call.desk.runtime.settings.model_for(tier)}).{warning}"
    return "I'll choose a tier for each message."


async def _last_routing(call: Call) -> str:
    last = (await call.desk.turns.conversations.get(call.chat)).last_answer
    pinned = (await call.desk.access.profile()).pins.get(call.person.id)
    return "\n".join(
        [
            f"Last answer: {last.route.tier} ({last.model}), because {last.route.reason}."
            if last
            else "No answer in this thread yet.",
            f"Pinned: {pinned}." if pinned else "No tier is pinned.",
            _CHOICES,
        ]
    )


async def context(call: Call) -> str:
    bus = call.desk.runtime.bus
    async with call.desk.turns.conversations.step(call.chat) as step:
        ticket = step.ticket(call.person, "context", cap_usd=0)
    try:
        report = await bus.ask(TURNS, DescribeContext(ticket=ticket.id), ContextReport, seconds=10)
    finally:
        await bus.redis.delete(ticket_key(ticket.id))
    lines = [
        "Estimated tokens in a standard or deep prompt, and their budgets:",
        *map(_row, [*report.layers, report.thread]),
        "",
        _row(report.light),
    ]
    if not report.remembers:
        lines.append("\nMy memory is not answering, so this is all that I have for now.")
    return "\n".join(lines)


def _row(layer: LayerUse) -> str:
    return f"{layer.name}: {layer.tokens:,} of {layer.budget:,}"
