"""Answers cognition, by the ticket's word, and gateway."""

import asyncio
import json
from collections.abc import Callable
from pathlib import PurePosixPath
from zipfile import BadZipFile

from services.sandbox.jobs import unzipped
from services.sandbox.runner import Job, Runner
from services.sandbox.workspaces import clerk
from services.sandbox.workspaces.dispatch import FILE_BYTES, Dispatch
from services.sandbox.workspaces.jobs import (
    clerk_job,
    safe_name,
    shell_job,
    told_by_clerk,
    told_by_shell,
)
from services.sandbox.workspaces.store import Busy, Store
from shared.bus import Delivery
from shared.messages import workspace
from shared.messages.base import Attachment
from shared.messages.plugins import Told
from shared.messages.sandbox import JobResult
from shared.messages.turns import ForTicket
from shared.messages.workspace import COMMAND_SECONDS, COMMAND_WAIT, FILE_WAIT, Fetched, Listing
from shared.runtime import Runtime
from shared.streams import COGNITION, GATEWAY, WORKSPACE_CALLS, WORKSPACE_COMMANDS, Service
from shared.tickets import NOT_GRANTED, TicketClosed
from shared.transit import get_file, is_from

# Nothing is started for a caller who would give up before its end.
_COMMAND_BY, _FILE_BY, _CLEAR_BY = COMMAND_WAIT - COMMAND_SECONDS - 10, FILE_WAIT - 10, 3
_LAID_OUT_MB = 16
_BUSY = "A command is still running in the sandbox. Try again when it has ended."
_CLOSED = Told(text="This turn is over.", failed=True)
_TOOLS: dict[type[ForTicket], str] = {
    workspace.RunShell: "shell",
    workspace.WriteFile: "write_file",
    workspace.Stow: "write_file",
    workspace.LayOut: "skill",
}
_NO_FILE = Told(text="The file has expired or is unusable.", failed=True)


def serve_workspaces(runtime: Runtime, runner: Runner) -> None:
    store = Store(runtime, runner)
    calls, commands = Calls(runtime, store), Commands(store, Dispatch(runtime.bus.redis))
    runtime.bus.subscribe(WORKSPACE_CALLS, calls.shell, calls.write, calls.lay_out, calls.stow)
    runtime.bus.subscribe(WORKSPACE_COMMANDS, commands.fetch, commands.show, commands.clear)


class Calls:
    def __init__(self, runtime: Runtime, store: Store) -> None:
        self._redis, self._tickets, self._store = runtime.bus.redis, runtime.tickets, store

    async def shell(self, order: workspace.RunShell, delivery: Delivery) -> Told:
        return await self._do(order, shell_job(order.command), delivery, told_by_shell)

    async def write(self, order: workspace.WriteFile, delivery: Delivery) -> Told:
        files = {clerk.CONTENT: order.content.encode()}
        return await self._do(order, clerk_job(clerk.write, order.path, files=files), delivery)

    async def lay_out(self, order: workspace.LayOut, delivery: Delivery) -> Told:
        archive = await self._file_of(COGNITION, order.files)
        try:
            files = await asyncio.to_thread(unzipped, archive or b"", _LAID_OUT_MB)
        except BadZipFile:
            return _NO_FILE
        return await self._do(order, clerk_job(clerk.lay_out, order.folder, files=files), delivery)

    async def stow(self, order: workspace.Stow, delivery: Delivery) -> Told:
        if (content := await self._file_of(GATEWAY, order.file)) is None:
            return _NO_FILE
        job = clerk_job(clerk.stow, safe_name(order.name), files={clerk.CONTENT: content})
        return await self._do(order, job, delivery)

    async def _file_of(self, service: Service, file: Attachment) -> bytes | None:
        return await get_file(self._redis, file) if is_from(service, file) else None

    async def _do(
        self,
        order: ForTicket,
        job: Job,
        delivery: Delivery,
        tell: Callable[[JobResult], Told] = told_by_clerk,
    ) -> Told:
        ticket = await self._tickets.get(order.ticket)
        if ticket is None or not workspace.has_workspace(ticket):
            return _CLOSED
        if not ticket.allows(_TOOLS[type(order)]):
            return Told(text=NOT_GRANTED, failed=True)
        scope, long = ticket.scope, isinstance(order, workspace.RunShell)
        call = order.id if isinstance(order, workspace.Act) else None
        within = (_COMMAND_BY if long else _FILE_BY) - delivery.age

        async def work() -> Told:
            async with self._store.turn_in(scope, within, long=long):
                return await self._store.change(scope, job, tell, call)

        try:
            return await self._tickets.while_open(order.ticket, work())
        except TicketClosed:
            return _CLOSED
        except Busy:
            return Told(text=_BUSY, failed=True)


class Commands:
    def __init__(self, store: Store, dispatch: Dispatch) -> None:
        self._store, self._dispatch = store, dispatch

    async def fetch(self, order: workspace.FetchFile, delivery: Delivery) -> Fetched:
        job = clerk_job(clerk.fetch, order.path, None if order.only_locate else FILE_BYTES)
        try:
            async with self._store.turn_in(order.scope, _FILE_BY - delivery.age):
                result = await self._store.read(order.scope, job)
        except Busy:
            return Fetched(refusal=_BUSY)
        if (told := told_by_clerk(result)).failed:
            return Fetched(refusal=told.text)
        if order.only_locate:
            return Fetched(location=told.text)
        name = safe_name(PurePosixPath(order.path).name)
        if file := await self._dispatch.put(order.scope, name, result.changes[0].content):
            return Fetched(file=file)
        return Fetched(refusal="Earlier files are still on their way. Send this one later.")

    async def show(self, order: workspace.ListFiles, _: Delivery) -> Listing:
        """It does not wait for a command that is running."""
        room = self._store.room(order.scope)
        if not self._store.exists(order.scope):
            return Listing(room=room)
        told = told_by_clerk(await self._store.read(order.scope, clerk_job(clerk.survey)))
        return (
            Listing(refusal=told.text)
            if told.failed
            else Listing(**json.loads(told.text), room=room)
        )

    async def clear(self, order: workspace.ClearWorkspace, delivery: Delivery) -> Told:
        try:
            async with self._store.turn_in(order.scope, _CLEAR_BY - delivery.age):
                if await self._store.clear(order.scope):
                    return Told(text="The workspace is empty now.")
        except Busy:
            why = "a command is running there. /stop ends it"
        else:
            why = "its files could not be removed"
        return Told(text=f"The workspace was not cleared: {why}.", failed=True)
