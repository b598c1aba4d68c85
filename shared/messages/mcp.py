"""The owner's MCP servers, which only egress reaches. No address or credential travels here."""

from typing import Any, Literal

from shared.messages.base import InChat, Message, Text, Value
from shared.messages.turns import ForTicket

SERVERS_KEY = "egress:mcp:servers"  # the `Directory`
CALL_KEYS = "egress:mcp:call:*"

LIST_SECONDS, CALL_SECONDS = 10, 60  # what a server gets
LISTING_WAIT = LIST_SECONDS + 5  # what egress gets
CALL_WAIT = LISTING_WAIT + CALL_SECONDS
OUTCOME_UNKNOWN = "It may or may not have taken effect. Say so, and do not simply call it again."


class Entry(Value):
    name: str
    about: str


class Directory(Value):
    servers: tuple[Entry, ...] = ()


class ListMcpTools(ForTicket):
    """Answered with `Listing`."""

    server: str


class McpTool(Value):
    name: str
    description: Text
    input_schema: dict[str, Any]
    read_only: bool


class Listing(Value):
    tools: tuple[McpTool, ...] = ()
    problem: Text = ""


class CallMcpTool(ForTicket):
    """Answered with `Stage`, and sent again until that is the last one."""

    id: str
    server: str
    tool: str
    arguments: dict[str, Any]

    @property
    def lane(self) -> str:
        return self.id


class Stage(Value):
    name: Literal["asked", "approved", "done", "failed"]
    text: Text = ""


class ShowMcpServers(InChat):
    """/mcp. The servers may be slow, so the answer comes as an `McpWord`."""


class DecideMcpCall(Message):
    """The owner's button. Answered with `Done`."""

    call: str
    approve: bool


class McpWord(InChat):
    """From egress to the owner."""

    text: Text
    call: str | None = None  # it asks whether this call may be made


FROM_COGNITION = (ListMcpTools, CallMcpTool)
FROM_GATEWAY = (ShowMcpServers, DecideMcpCall)
