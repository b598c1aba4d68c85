"""Seeing how the bot is, and the owner's hand on the kill switch."""

from contextlib import suppress
from functools import partial
from typing import Any, get_args

from services.gateway.commands.command import Call, Command, Reply
from services.gateway.halts import GUARDIAN_IS_SILENT
from shared.bus import NoReply
from shared.messages.guardian import Acknowledged, Chart, Control, DrawVitals, GetStatus, Period
from shared.streams import ORDERS
from shared.tickets import new_id

_DRAWING_SECONDS = 60


async def status(call: Call) -> str:
    runtime = call.desk.runtime
    if not runtime.standing.guardian_is_silent:
        with suppress(NoReply):
            return (await runtime.bus.ask(ORDERS, GetStatus(), Acknowledged)).text
    return GUARDIAN_IS_SILENT


async def vitals(call: Call) -> Reply | str:
    period: Any = call.argument.lower() or "day"
    if period not in get_args(Period):
        return "I can draw /vitals day, /vitals week or /vitals month."
    bus = call.desk.runtime.bus
    chart = await bus.ask(ORDERS, DrawVitals(period=period), Chart, _DRAWING_SECONDS)
    return Reply(chart.caption, attachment=chart.picture)


async def _order(order: Any, call: Call) -> str:
    runtime = call.desk.runtime
    control = Control(id=f"{call.chat.key}:{call.said.id}" if call.said else new_id(), order=order)
    acknowledged = await runtime.bus.ask(ORDERS, control, Acknowledged)
    await runtime.standing.refresh()  # so that no new turn slips in ahead of a drain
    return acknowledged.text


COMMANDS = (
    Command("status", status, "Show how I am", even_when_halted=True),
    Command("vitals", vitals, "Chart load and spend: /vitals day, week or month"),
    Command("pause", partial(_order, "pause"), "Stop background work"),
    Command("resume", partial(_order, "resume"), "Let background work run again"),
    Command(
        "rollback", partial(_order, "rollback"), "Undo my last evolution", even_when_halted=True
    ),
    Command("restart", partial(_order, "restart"), "Restart my services", even_when_halted=True),
    Command("shutdown", partial(_order, "shutdown"), "Park until /restart", even_when_halted=True),
)
