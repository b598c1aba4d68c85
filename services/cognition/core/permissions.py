"""Which tools a turn gets. The sandbox holds each plugin's call against the ticket once more."""

from collections import Counter

from pydantic import BaseModel

from services.cognition.core.memory_tools import RECALL, REMEMBER
from shared.catalog import CatalogWatch
from shared.messages.plugins import ANSWER_SECONDS, CallTool, Told, ToolSpec, as_given
from shared.model.toolbox import Tool, Toolbox, ToolFailed
from shared.runtime import Runtime
from shared.streams import TOOL_CALLS
from shared.tickets import Ticket
from shared.tiers import Tier

BUILT_IN = (REMEMBER, RECALL)


class Permissions:
    def __init__(self, runtime: Runtime, plugins: CatalogWatch) -> None:
        self._runtime, self._plugins = runtime, plugins

    def toolbox(self, ticket: Ticket, tier: Tier) -> Toolbox:
        if tier is Tier.LIGHT:
            return Toolbox((), ticket, self._runtime)
        offered = self._plugins.last_seen.tools if self._plugins.sandbox_lives else ()
        taken = {tool.name for tool in BUILT_IN}
        allowed = (t for t in offered if t.is_open_to(ticket.person) and t.name not in taken)
        return Toolbox((*BUILT_IN, *map(_in_the_sandbox, allowed)), ticket, self._runtime)


def _in_the_sandbox(spec: ToolSpec) -> Tool:
    made: Counter[str] = Counter()

    async def run(arguments: BaseModel, ticket: Ticket, runtime: Runtime) -> str:
        made[same := repr(arguments)] += 1
        call = CallTool(
            ticket=ticket.id, name=spec.name, arguments=as_given(arguments), nth=made[same]
        )
        told = await runtime.bus.ask(TOOL_CALLS, call, Told, ANSWER_SECONDS)
        if told.failed:
            raise ToolFailed(told.text)
        return told.text

    return Tool(spec.name, spec.summary, spec.arguments, run)
