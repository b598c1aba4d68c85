"""What a chat's workspace holds, and its end."""

from contextlib import suppress

from services.gateway.commands import confirmation
from services.gateway.commands.command import Call, Command, Reply
from shared.bus import NoReply
from shared.messages.plugins import Told
from shared.messages.workspace import ClearWorkspace, ListFiles, Listing
from shared.streams import WORKSPACE_COMMANDS

_CLEAR = "clear_workspace"
_NO_SANDBOX = "The sandbox is off or not answering"


async def show(call: Call) -> Reply | str:
    scope = call.chat.scope(call.person)
    if (listing := await list_files(call, scope)) is None:
        return f"{_NO_SANDBOX}, so there is no workspace just now."
    if listing.is_empty:
        return "The workspace is empty. Files that you send me, and those that I make, go there."
    lines = [f"The workspace holds {_size(listing.used)} of {_size(listing.room)}."]
    lines += (f"• {path} ({_size(size)})" for path, size in listing.newest)
    if older := listing.files - len(listing.newest):
        lines.append(f"… and {older:,} older.")
    text = listing.refusal or "\n".join(lines)
    if not call.chat.is_private and not call.person.is_host:  # a group's files are everyone's
        return text
    return await confirmation.ask(call, text, "Delete all", _CLEAR, ClearWorkspace(scope=scope))


async def on_clear(call: Call) -> str:
    order = await confirmation.confirmed(call, ClearWorkspace)
    return await clear(call, order.scope) if order else confirmation.EXPIRED


async def list_files(call: Call, scope: str) -> Listing | None:
    if await _is_open(call):
        with suppress(NoReply):
            bus = call.desk.runtime.bus
            return await bus.ask(WORKSPACE_COMMANDS, ListFiles(scope=scope), Listing)
    return None


async def clear(call: Call, scope: str) -> str:
    """Says what became of it."""
    if await _is_open(call):
        with suppress(NoReply):
            bus = call.desk.runtime.bus
            return (await bus.ask(WORKSPACE_COMMANDS, ClearWorkspace(scope=scope), Told)).text
    return f"{_NO_SANDBOX}, so any files in the workspace remain. /workspace clears them later."


async def _is_open(call: Call) -> bool:
    await call.desk.plugins.refresh()
    return call.desk.plugins.runs_jobs


def _size(size: int) -> str:
    return f"{size / 2**20:.1f} MB" if size >= 2**20 else f"{-(-size // 1024)} kB"


COMMANDS = (
    Command("workspace", show, "List the workspace's files, or clear it", owner_only=False),
)
BUTTONS = (Command(_CLEAR, on_clear, owner_only=False),)
