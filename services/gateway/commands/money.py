"""What the model costs, and how much it may."""

import re
from collections.abc import Iterable

from services.gateway.budget import requested_raise
from services.gateway.commands.command import Call
from shared.messages.base import Message
from shared.messages.soul import SetBudget
from shared.messages.spend import ReportSpend, ResetCap, SpendLine, SpendReport
from shared.streams import SPEND_COMMANDS

_DOLLARS = re.compile(r"\$?\s*([0-9]{1,6}(?:[.,][0-9]{1,2})?)\s*\$?")


async def cost(call: Call) -> str:
    report = await _ask(call, ReportSpend())
    month = sum(line.usd for line in report.by_day)
    sections = [
        f"Today: {_usd(report.spent_usd)} of {_usd(report.cap_usd)}",
        _section("By model", report.by_model),
        _section("By purpose", report.by_purpose),
        _section(f"By day ({_usd(month)} in the last 30)", report.by_day[:7]),
    ]
    if report.guessed_prices:
        sections.append(
            f"I know no price for {', '.join(report.guessed_prices)}, so I count the highest. "
            "METABOT_PRICES in .env sets one."
        )
    return "\n\n".join(filter(None, sections))


async def budget(call: Call) -> str:
    if not call.argument:
        report = await _ask(call, ReportSpend())
        return (
            f"Today's cap is {_usd(report.cap_usd)}, and {_usd(report.spent_usd)} is spent. "
            "To set the cap of every day: /budget 5"
        )
    if not (amount := _DOLLARS.fullmatch(call.argument)):
        return "I need a number of dollars, such as /budget 5 or /budget 2.50"
    usd = float(amount[1].replace(",", "."))
    if refusal := await call.change_soul(SetBudget(usd=usd)):
        return refusal
    await _ask(call, ResetCap())
    await call.desk.turns.retry_blocked()
    return f"The daily cap is now {_usd(usd)}."


async def raise_cap(call: Call) -> str:
    wanted = requested_raise(call.argument)
    report = await _ask(call, wanted)
    if report.day != wanted.day:
        return f"That was for {wanted.day}. Today has its own cap of {_usd(report.cap_usd)}."
    await call.desk.turns.retry_blocked()
    return f"Today's cap is now {_usd(report.cap_usd)}."


async def _ask(call: Call, message: Message) -> SpendReport:
    return await call.desk.runtime.bus.ask(SPEND_COMMANDS, message, SpendReport)


def _section(title: str, lines: Iterable[SpendLine]) -> str:
    rows = [
        f"{line.name}: {_usd(line.usd)}, {line.calls} call{'s' * (line.calls != 1)}"
        for line in lines
    ]
    return "\n".join([title, *rows]) if rows else ""


def _usd(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
