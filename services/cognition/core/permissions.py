"""Which tools a turn gets. The service behind each holds its calls against the ticket again."""

from collections.abc import Iterator

from services.cognition.core.agent_tools import AGENT_TOOLS
from services.cognition.core.kits import Kit, tools_to_reach
from services.cognition.core.mcp_kits import mcp_kit
from services.cognition.core.memory_tools import RECALL, REMEMBER
from services.cognition.core.plugin_tools import in_the_sandbox
from services.cognition.core.proposals import PROPOSE_EVOLUTION, PROPOSE_NAME_AND_ZONE, growth_kit
from services.cognition.core.reminder_tools import REMINDERS
from services.cognition.core.skill_tools import PROPOSE_SKILL, SKILL
from services.cognition.core.workspace_tools import WORKSPACE_TOOLS
from shared import built_in
from shared.catalog import CatalogWatch
from shared.key_watch import KeyWatch
from shared.messages.mcp import Directory
from shared.messages.soul import Context
from shared.model.toolbox import Tool, Toolbox
from shared.runtime import Runtime
from shared.tickets import Ticket
from shared.tiers import Tier
from shared.web import web_tools


class Permissions:
    def __init__(self, runtime: Runtime, plugins: CatalogWatch, mcp: KeyWatch[Directory]) -> None:
        self._runtime, self._plugins, self._mcp = runtime, plugins, mcp

    async def wait_for_sandbox(self) -> None:
        await self._plugins.wait_for_sandbox()

    def toolbox(self, ticket: Ticket, tier: Tier, context: Context) -> Toolbox:
        """It waits for nothing, and is the same from turn to turn, so that the cache hits."""
        if tier is Tier.LIGHT:
            return Toolbox((), ticket, self._runtime)
        return self.tools_of(ticket, tier, context)

    def tools_of(self, ticket: Ticket, tier: Tier, context: Context) -> Toolbox:
        tools = (
            *self._built_in(ticket, context),
            *tools_to_reach(list(self._kits(ticket))),
            *self._of_plugins(ticket),
        )
        settings = self._runtime.settings
        web = web_tools(ticket, settings.model_for(tier), settings)
        toolbox = Toolbox([t for t in tools if ticket.allows(t.name)], ticket, self._runtime, web)
        if context.findings:
            toolbox.heard("web")
        return toolbox

    def _built_in(self, ticket: Ticket, context: Context) -> Iterator[Tool]:
        yield from (REMEMBER, RECALL)
        if not ticket.background:
            yield REMINDERS
        if self._plugins.runs_jobs:
            yield from WORKSPACE_TOOLS
        if context.skills:
            yield SKILL

    def _kits(self, ticket: Ticket) -> Iterator[Kit]:
        if ticket.is_owners_own and not ticket.background:
            yield growth_kit(PROPOSE_NAME_AND_ZONE, PROPOSE_SKILL, *AGENT_TOOLS, PROPOSE_EVOLUTION)
        if ticket.is_owners_own:
            kits = map(mcp_kit, self._mcp.last_seen.servers)
            yield from (kit for kit in kits if ticket.allows(kit.name))

    def _of_plugins(self, ticket: Ticket) -> Iterator[Tool]:
        for spec in self._plugins.last_seen.tools if self._plugins.sandbox_lives else ():
            if spec.is_open_to(ticket.person) and spec.name not in built_in.TOOLS:
                yield in_the_sandbox(spec)
