"""The button that raises today's cap."""

import math
from datetime import date

from shared.bus import Bus, NoReply
from shared.messages.base import Button
from shared.messages.spend import RaiseCap, ReportSpend, SpendReport
from shared.streams import SPEND_COMMANDS

RAISE = "raise"


async def raise_button(bus: Bus) -> tuple[Button, ...]:
    """It names the day and the new cap, so pressing it twice, or tomorrow, changes nothing."""
    try:
        report = await bus.ask(SPEND_COMMANDS, ReportSpend(), SpendReport)
    except NoReply:
        return ()
    higher = math.ceil(max(report.cap_usd, report.spent_usd) + max(report.cap_usd / 2, 1))
    return (
        Button(label=f"Raise today's cap to ${higher}", action=f"{RAISE}:{report.day}:{higher}"),
    )


def requested_raise(argument: str) -> RaiseCap:
    day, _, usd = argument.partition(":")
    return RaiseCap(day=date.fromisoformat(day), to_usd=int(usd))
