"""The workspace, as a turn uses it. The ticket decides whose it is."""

from collections.abc import Mapping
from contextlib import suppress

from pydantic import BaseModel

from shared.bus import NoReply
from shared.catalog import CatalogWatch
from shared.messages import workspace
from shared.messages.base import Attachment, Text
from shared.messages.plugins import Told
from shared.messages.workspace import COMMAND_WAIT, FILE_WAIT
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.streams import COGNITION, FILES_TO_SEND, WORKSPACE_CALLS, Stream
from shared.tickets import Ticket
from shared.transit import put_file, zipped

_MOST_LAID_OUT = 12 * 2**20


async def stow(runtime: Runtime, ticket: Ticket, name: str, file: Attachment) -> str | None:
    """Copies a file that a person sent into the workspace. Its path there, if it got there."""
    if await _is_open(runtime):
        with suppress(NoReply):
            order = workspace.Stow(ticket=ticket.id, name=name, file=file)
            told = await runtime.bus.ask(WORKSPACE_CALLS, order, Told, FILE_WAIT)
            return None if told.failed else told.text
    return None


async def lay_out(use: Use, folder: str, files: Mapping[str, bytes]) -> None:
    """Replaces a folder of the workspace with these files. Raises `ToolFailed`."""
    if not await _is_open(use.runtime):
        raise ToolFailed("There is no workspace just now.")
    if sum(map(len, files.values())) > _MOST_LAID_OUT:
        raise ToolFailed("Those files are too large for the workspace.")
    redis = use.runtime.bus.redis
    archive = await put_file(redis, COGNITION, "files.zip", zipped(files))
    try:
        call = f"{use.id} {folder}"
        await _ask(
            use, workspace.LayOut(ticket=use.ticket.id, id=call, folder=folder, files=archive)
        )
    finally:
        await redis.delete(archive.key)


async def _is_open(runtime: Runtime) -> bool:
    return (await CatalogWatch(runtime).refresh()).runs_jobs


async def _ask(
    use: Use, act: workspace.Act, seconds: float = FILE_WAIT, on: Stream = WORKSPACE_CALLS
) -> str:
    try:
        told = await use.runtime.bus.ask(on, act, Told, seconds)
    except NoReply:
        raise ToolFailed("The workspace is not answering.") from None
    if told.failed:
        raise ToolFailed(told.text)
    return told.text


class Command(BaseModel):
    command: Text


class File(BaseModel):
    path: Text


class TextFile(File):
    content: Text


async def _shell(given: Command, use: Use) -> str:
    act = workspace.RunShell(ticket=use.ticket.id, id=use.id, command=given.command)
    return await _ask(use, act, COMMAND_WAIT)


async def _write(given: TextFile, use: Use) -> str:
    return await _ask(use, workspace.WriteFile(ticket=use.ticket.id, id=use.id, **dict(given)))


async def _send(given: File, use: Use) -> str:
    act = workspace.SendFile(ticket=use.ticket.id, id=use.id, path=given.path)
    return await _ask(use, act, 2 * FILE_WAIT, FILES_TO_SEND)


_SHELL, _WRITE, _SEND = (
    prompt(__file__, f"{name}_tool") for name in ("shell", "write_file", "send_file")
)
WORKSPACE_TOOLS = (
    Tool("shell", _SHELL, Command, _shell, "running a command", acts=True, hearsay="file"),
    Tool("write_file", _WRITE, TextFile, _write, "writing a file", acts=True),
    Tool("send_file", _SEND, File, _send, "sending a file", acts=True),
)
