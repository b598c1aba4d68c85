"""Answers gateway and cognition."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from pydantic import ValidationError

from services.sandbox.plugins.calls import UNAVAILABLE, Calls, Request
from services.sandbox.plugins.listing import line_of, listing
from services.sandbox.plugins.registry import Registry
from services.sandbox.runner import Runner
from shared.bus import Delivery
from shared.messages.plugins import (
    ANSWER_SECONDS,
    CallTool,
    ListPlugins,
    RunCommand,
    SwitchPlugin,
    Told,
    as_given,
)
from shared.runtime import Runtime
from shared.shell import digest_of
from shared.streams import PLUGIN_COMMANDS, TOOL_CALLS
from shared.tickets import NOT_GRANTED, TicketClosed

_SECONDS_TO_REPLY = 1
_TOO_LATE = Told(text="The sandbox is too busy for that just now.", failed=True)
_CLOSED = Told(text="This turn is over.", failed=True)


@asynccontextmanager
async def serving_plugins(runtime: Runtime, runner: Runner) -> AsyncIterator[None]:
    """Enter it before the bus starts consuming."""
    registry = Registry(runtime, runner)
    handlers = Handlers(runtime, registry, Calls(runtime, runner, registry))
    runtime.bus.subscribe(PLUGIN_COMMANDS, handlers.run_command, handlers.show, handlers.switch)
    runtime.bus.subscribe(TOOL_CALLS, handlers.call_tool)
    await registry.reload(anyway=True)
    async with runtime.background(registry.watch()), runtime.background(registry.show_life()):
        yield


class Handlers:
    def __init__(self, runtime: Runtime, registry: Registry, calls: Calls) -> None:
        self._tickets, self._registry, self._calls = runtime.tickets, registry, calls

    async def show(self, _: ListPlugins, __: Delivery) -> Told:
        return Told(text=listing(self._registry))

    async def switch(self, order: SwitchPlugin, _: Delivery) -> Told:
        if order.name in self._registry.sources:
            await self._registry.switch(order.name, on=order.on)
        if order.name not in self._registry.sources:
            return Told(text="There is no plugin of that name. /plugins lists them.", failed=True)
        return Told(text=line_of(self._registry, order.name))

    async def run_command(self, order: RunCommand, delivery: Delivery) -> Told:
        return await _in_time(delivery, lambda: self._run_command(order))

    async def call_tool(self, order: CallTool, delivery: Delivery) -> Told:
        try:
            return await _in_time(
                delivery, lambda: self._tickets.while_open(order.ticket, self._call_tool(order))
            )
        except TicketClosed:
            return _CLOSED

    async def _run_command(self, order: RunCommand) -> Told:
        held = self._registry.allotment.commands.get(order.name)
        if held is None or not held[1].is_open_to(order.person):
            return UNAVAILABLE
        scope = order.chat.scope(order.person)
        request = Request(order.id, order.person, scope, "command", order.name, order.text)
        return await self._calls.make(held[0], request)

    async def _call_tool(self, order: CallTool) -> Told:
        ticket = await self._tickets.get(order.ticket)
        if ticket is None:
            return _CLOSED
        if not ticket.allows(order.name):
            return Told(text=NOT_GRANTED, failed=True)
        held = self._registry.allotment.tools.get(order.name)
        if held is None or not held[1].is_open_to(ticket.person):
            return UNAVAILABLE
        try:
            arguments = as_given(held[1].arguments.model_validate(order.arguments))
        except ValidationError:
            return Told(text="The arguments do not fit this tool.", failed=True)
        call = digest_of({order.model_dump_json(exclude={"ticket"}): None})
        request = Request(call, ticket.person, ticket.scope, "tool", order.name, "", arguments)
        return await self._calls.make(held[0], request)


async def _in_time(delivery: Delivery, work: Callable[[], Awaitable[Told]]) -> Told:
    """Nothing is done for a caller who has given up, and may be about to ask again."""
    if (left := ANSWER_SECONDS - _SECONDS_TO_REPLY - delivery.age) > 0:
        with suppress(TimeoutError):
            async with asyncio.timeout(left):
                return await work()
    return _TOO_LATE
