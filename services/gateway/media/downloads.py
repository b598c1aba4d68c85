"""Puts a turn's files in transit until its ticket closes, and never more than Redis can spare."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta

from redis.exceptions import RedisError

from shared.messages.base import Attachment, SentFile
from shared.messages.media import LONGEST_RECORDING, Download
from shared.runtime import Runtime
from shared.streams import GATEWAY
from shared.tasks import cancel_and_wait
from shared.tickets import WATCH_SECONDS, Ticket, TicketClosed
from shared.transit import files_of

MB = 2**20
LARGEST_FILE = 20 * MB  # Telegram's limit for bots
FILES_OF_A_TURN, BYTES_OF_A_TURN = 20, 40 * MB
BYTES_IN_TRANSIT = 64 * MB  # of Redis's 256
BYTES_OF_GUESTS = 24 * MB  # together, which leaves room for a turn of the owner's
_WAIT_FOR_ROOM = 120
_KEPT = timedelta(minutes=15)  # should gateway die before it can remove them

Fetch = Callable[[str, int], Awaitable[bytes]]  # by a file's id, up to so many bytes


class NotDownloaded(Exception):
    """Its text is the reason, for the person."""


class Downloads:
    def __init__(self, runtime: Runtime, fetch: Fetch | None) -> None:
        self._redis, self._tickets, self._fetch = runtime.bus.redis, runtime.tickets, fetch
        self._reserved: dict[Ticket, int] = {}  # bytes
        self._freed = asyncio.Condition()
        self._keepers: set[asyncio.Task[None]] = set()

    async def of(self, ticket: Ticket, files: Sequence[SentFile]) -> list[Download]:
        most = BYTES_OF_A_TURN if ticket.person.is_owner else BYTES_OF_GUESTS
        problems, size = _admit(files, most)
        # The same keys on every try, so that trying again takes no more room.
        keys = [files_of(GATEWAY).replace("*", f"{ticket.id}:{n}") for n in range(len(files))]
        if size and not await self._reserve(ticket, size, keys):
            busy = "I'm busy with other files. Please send it again in a while"
            problems = [problem or busy for problem in problems]
        return await asyncio.gather(*map(self._download, files, keys, problems))

    async def close(self) -> None:
        await cancel_and_wait(*self._keepers)

    async def _download(self, file: SentFile, key: str, problem: str) -> Download:
        if problem or not self._fetch:
            return Download(file=file, problem=problem or "I have no link to Telegram")
        try:
            content = await self._fetch(file.id, min(_size(file) + MB, LARGEST_FILE))
        except NotDownloaded as failure:
            return Download(file=file, problem=str(failure))
        await self._redis.set(key, content, ex=_KEPT)
        return Download(file=file, attachment=Attachment(name=file.name, key=key))

    async def _reserve(self, ticket: Ticket, size: int, keys: list[str]) -> bool:
        if ticket in self._reserved:
            return True
        try:
            async with asyncio.timeout(_WAIT_FOR_ROOM), self._freed:
                await self._freed.wait_for(lambda: self._has_room(ticket, size))
                self._reserved[ticket] = size
        except TimeoutError:
            return False
        keeper = asyncio.create_task(self._keep(ticket, keys))
        self._keepers.add(keeper)
        keeper.add_done_callback(self._keepers.discard)
        return True

    def _has_room(self, ticket: Ticket, size: int) -> bool:
        of_guests = sum(held for each, held in self._reserved.items() if not each.person.is_owner)
        fits = sum(self._reserved.values()) + size <= BYTES_IN_TRANSIT
        return fits and (ticket.person.is_owner or of_guests + size <= BYTES_OF_GUESTS)

    async def _keep(self, ticket: Ticket, keys: list[str]) -> None:
        with suppress(TicketClosed):
            await self._tickets.while_open(ticket.id, asyncio.Event().wait())
        await asyncio.sleep(2 * WATCH_SECONDS)  # by then its downloads have stopped too
        with suppress(RedisError):
            await self._redis.delete(*keys)
        async with self._freed:
            del self._reserved[ticket]
            self._freed.notify_all()


def _admit(files: Sequence[SentFile], most_bytes: int) -> tuple[list[str], int]:
    """What speaks against each file, and the size of those that may come."""
    problems: list[str] = []
    size = 0
    for file in files:
        if file.size == 0:
            problems.append("it is empty")
        elif _size(file) > LARGEST_FILE:
            problems.append(f"Telegram lets a bot fetch only {LARGEST_FILE // MB} MB")
        elif file.seconds > LONGEST_RECORDING:
            problems.append(f"it is longer than {LONGEST_RECORDING // 60} minutes")
        elif size + _size(file) > most_bytes or problems.count("") == FILES_OF_A_TURN:
            most = f"{FILES_OF_A_TURN} files or {most_bytes // MB} MB"
            problems.append(f"I take {most} at a time. Please send it again")
        else:
            problems.append("")
            size += _size(file)
    return problems, size


def _size(file: SentFile) -> int:
    return LARGEST_FILE if file.size is None else file.size
