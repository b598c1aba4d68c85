"""/mcp, and the buttons that let a tool of an MCP server act. Egress words the question."""

from functools import partial

from services.gateway.commands.command import Call, Command
from shared.bus import Delivery
from shared.messages.base import Button
from shared.messages.chat import Outgoing
from shared.messages.mcp import DecideMcpCall, McpWord, ShowMcpServers
from shared.messages.soul import Done
from shared.streams import MCP_COMMANDS, OUTBOX

_ALLOW, _REFUSE = "mcp_yes", "mcp_no"


async def show(call: Call) -> None:
    async with call.delivery.transaction() as transaction:
        transaction.publish(MCP_COMMANDS, ShowMcpServers(chat=call.chat))


async def decide(approve: bool, call: Call) -> str | None:
    decision = DecideMcpCall(call=call.argument, approve=approve)
    if refusal := (await call.desk.runtime.bus.ask(MCP_COMMANDS, decision, Done)).refusal:
        return refusal
    if call.chat.is_terminal:
        return None  # a word now would bring the prompt back before the answer
    return "Allowed, this once." if approve else "Declined."


async def on_word(word: McpWord, delivery: Delivery) -> None:
    choices = (("Allow once", _ALLOW), ("Decline", _REFUSE)) if word.call else ()
    buttons = tuple(Button(label=label, action=f"{verb}:{word.call}") for label, verb in choices)
    async with delivery.transaction() as transaction:
        transaction.publish(OUTBOX, Outgoing(chat=word.chat, text=word.text, buttons=buttons))


COMMANDS = (Command("mcp", show, "List the MCP servers and their tools"),)
BUTTONS = (Command(_ALLOW, partial(decide, True)), Command(_REFUSE, partial(decide, False)))
