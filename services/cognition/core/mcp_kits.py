"""Each of the owner's MCP servers is a kit. Egress reaches it, and asks the owner where it must."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import RootModel, field_validator

from services.cognition.core.kits import Kit
from shared.bus import NoReply
from shared.messages.mcp import (
    CALL_WAIT,
    LISTING_WAIT,
    OUTCOME_UNKNOWN,
    CallMcpTool,
    Entry,
    Listing,
    ListMcpTools,
    Stage,
)
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.streams import MCP_REQUESTS


class Arguments(RootModel[dict[str, Any]]):
    """The server checks them."""

    @field_validator("root")
    @classmethod
    def _in_order(cls, given: dict[str, Any]) -> dict[str, Any]:
        """So that a call keeps its id when the model writes it again in another order."""
        return dict(sorted(given.items()))


def mcp_kit(server: Entry) -> Kit:
    summary = server.about or "an MCP server"
    return Kit(f"mcp_{server.name}", summary, partial(_tools, server.name), hearsay="web")


async def _tools(server: str, use: Use) -> Sequence[Tool]:
    use.toolbox.show_activity(f"using {server}")
    request = ListMcpTools(ticket=use.ticket.id, server=server)
    listing = await use.runtime.bus.ask(MCP_REQUESTS, request, Listing, LISTING_WAIT)
    if listing.problem:
        raise ToolFailed(listing.problem)
    if not listing.tools:
        raise ToolFailed("It has no tool that this turn may use.")
    return [
        Tool(
            tool.name,
            tool.description,
            Arguments,
            partial(_call, server, tool.name),
            activity=f"using {server}",
            acts=not tool.read_only,
            schema=tool.input_schema or {"type": "object"},
        )
        for tool in listing.tools
    ]


async def _call(server: str, tool: str, arguments: Arguments, use: Use) -> str:
    call = CallMcpTool(
        ticket=use.ticket.id, id=use.id, server=server, tool=tool, arguments=arguments.root
    )
    while True:
        try:
            stage = await use.runtime.bus.ask(MCP_REQUESTS, call, Stage, CALL_WAIT)
        except NoReply:
            raise ToolFailed(f"No answer came. {OUTCOME_UNKNOWN}") from None
        match stage.name:
            case "asked":
                use.toolbox.show_activity("waiting for your approval")
            case "approved":
                use.toolbox.show_activity(f"using {server}")
            case "done":
                return stage.text
            case "failed":
                raise ToolFailed(stage.text)
