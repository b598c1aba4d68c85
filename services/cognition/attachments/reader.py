"""Gets a turn's files from gateway, and has each prepared and put in the workspace."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from services.cognition.attachments.bundle import Bundle, Item
from services.cognition.attachments.prepared import Prepared
from services.cognition.core.workspace_tools import stow
from shared.messages.base import Attachment
from shared.messages.media import Download, Files, GetFiles
from shared.runtime import Runtime
from shared.streams import FILE_REQUESTS
from shared.tickets import Ticket, TicketClosed
from shared.transit import get_file

_PROGRAM = (sys.executable, "-P", "-m", "services.cognition.attachments.prepare")
_SECONDS_FOR_A_FILE = 40
# A request is copied several times on its way out, so few turns may hold a large one at once.
_HEAVY_BYTES, _HEAVY_TURNS = 2**19, 3


class Reader:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._one_file = asyncio.Lock()
        self._heavy_turns = asyncio.Semaphore(_HEAVY_TURNS)

    async def fetch(self, ticket: Ticket) -> Files:
        time_left = max((ticket.deadline - self._runtime.clock.now()).total_seconds(), 1)
        request = GetFiles(ticket=ticket.id)
        files = await self._runtime.bus.ask(FILE_REQUESTS, request, Files, time_left)
        if not files.said or not await self._runtime.tickets.get(ticket.id):
            raise TicketClosed  # stopped, or ended by gateway for want of anything to answer
        return files

    @asynccontextmanager
    async def reading(self, ticket: Ticket, files: Files) -> AsyncIterator[Bundle]:
        is_earlier = not any(said.files for said in files.said)
        bundle = Bundle(is_earlier=is_earlier, earlier_note=files.earlier_note)
        async with AsyncExitStack() as room:
            if _may_be_heavy(files.downloads):
                await room.enter_async_context(self._heavy_turns)
            for download in files.downloads:
                bundle = bundle.adding(await self._item(ticket, download, is_new=not is_earlier))
            if bundle.size < _HEAVY_BYTES:
                await room.aclose()
            yield bundle

    async def _item(self, ticket: Ticket, download: Download, *, is_new: bool) -> Item:
        file, attachment = download.file, download.attachment
        if not attachment:
            return Item(file, Prepared(caveat=download.problem))
        if not is_new:  # the workspace may hold a changed copy by now
            return Item(file, await self._prepare(attachment))
        prepared, path = await asyncio.gather(
            self._prepare(attachment), stow(self._runtime, ticket, file.name, attachment)
        )
        return Item(file, prepared, path)

    async def _prepare(self, attachment: Attachment) -> Prepared:
        async with self._one_file:
            content = await get_file(self._runtime.bus.redis, attachment)
            if content is None:
                return Prepared(caveat="it got lost on its way. Please send it again")
            try:
                return Prepared(**json.loads(await _run_program(content)))
            except TimeoutError:
                return Prepared(caveat="it takes too long to open")
            except ValueError:
                return Prepared(caveat="it is damaged, or too large once opened")


def _may_be_heavy(downloads: Sequence[Download]) -> bool:
    sizes = (each.file.size or _HEAVY_BYTES for each in downloads if each.attachment)
    return sum(sizes) >= _HEAVY_BYTES // 2


async def _run_program(content: bytes) -> bytes:
    pipe = asyncio.subprocess.PIPE
    # Its warnings may quote the file, so they stay out of the log.
    process = await asyncio.create_subprocess_exec(*_PROGRAM, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_FILE):
            return (await process.communicate(content))[0]
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
