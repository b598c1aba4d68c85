"""The commands that plugins add, and /plugins.

They go to the sandbox by way of a queue, so that a slow one holds up nothing else in its chat.
"""

from contextlib import suppress
from functools import partial

from services.gateway.commands.command import Call, Command, Desk
from shared.bus import Delivery, NoReply
from shared.messages.chat import Outgoing
from shared.messages.plugins import (
    ANSWER_SECONDS,
    Catalog,
    ForPlugins,
    ListPlugins,
    RunCommand,
    SwitchPlugin,
    Told,
)
from shared.streams import OUTBOX, PLUGIN_COMMANDS, PLUGIN_QUEUE
from shared.tickets import new_id

_NO_SANDBOX = "Plugins are not answering just now."
_FIX = "`metabot doctor` on the host says why."


def offered(catalog: Catalog) -> list[Command]:
    return [
        Command(each.name, partial(_run, each.name), each.summary, owner_only=not each.for_guests)
        for each in catalog.commands
    ]


async def manage(call: Call) -> str | None:
    match call.argument.lower().split():
        case []:
            await _queue(call, ListPlugins(chat=call.chat))
        case ["on" | "off" as switch, name]:
            name = name.removesuffix(".py")
            await _queue(call, SwitchPlugin(chat=call.chat, name=name, on=switch == "on"))
        case _:
            return "I know /plugins, /plugins off NAME and /plugins on NAME."
    return None


async def _run(name: str, call: Call) -> None:
    await _queue(
        call,
        RunCommand(id=new_id(), chat=call.chat, person=call.person, name=name, text=call.argument),
    )


async def _queue(call: Call, message: ForPlugins) -> None:
    async with call.delivery.transaction() as transaction:
        transaction.publish(PLUGIN_QUEUE, message)


class Courier:
    def __init__(self, desk: Desk) -> None:
        self._bus, self._plugins = desk.runtime.bus, desk.plugins

    async def on_queued(self, message: ForPlugins, delivery: Delivery) -> None:
        text = f"{_NO_SANDBOX} {_FIX}" if message.chat.is_private else _NO_SANDBOX
        await self._plugins.refresh()
        if self._plugins.sandbox_lives:
            with suppress(NoReply):
                text = (await self._bus.ask(PLUGIN_COMMANDS, message, Told, ANSWER_SECONDS)).text
        async with delivery.transaction() as transaction:
            transaction.publish(OUTBOX, Outgoing(chat=message.chat, text=text))
