"""What the owner reads about their servers."""

import json
import re

from shared.messages.mcp import CallMcpTool, Listing

NO_SERVERS = "No MCP server is set up. MCP_SERVERS in .env lists them; docs/mcp.md shows how."
TOO_LATE = "Too late: that call was not made. Ask me again if you still want it."
ANSWERED = "You have answered that already."

_SELECTOR = re.compile(r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # printable, yet invisible


def question(call: CallMcpTool, minutes: int) -> str:
    arguments = json.dumps(call.arguments, indent=2, ensure_ascii=False)
    return (
        f"May I use {call.tool} on the MCP server {call.server}? It may change something there. "
        f"I wait for {minutes} minutes.\n\n{''.join(map(_visible, arguments))}"
    )


def state(name: str, listing: Listing) -> str:
    if listing.problem:
        return listing.problem
    lines = [f"The MCP server {name} answers, with {len(listing.tools)} tool"]
    lines[0] += "." if len(listing.tools) == 1 else "s."
    for title, read_only in (("Read-only", True), ("I ask you first", False)):
        if names := [tool.name for tool in listing.tools if tool.read_only is read_only]:
            lines.append(f"{title}: {', '.join(names)}")
    return "\n".join(lines)


def _visible(character: str) -> str:
    """Nothing in the arguments may hide, or reorder what stands around it."""
    shows = character == "\n" or (character.isprintable() and not _SELECTOR.match(character))
    return character if shows else json.dumps(character)[1:-1]
