"""What a turn has done so far, for the worker that takes it over after a crash or an outage."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from pydantic import BaseModel
from redis.exceptions import RedisError

from shared.messages.base import Hearsay, Text, Value
from shared.model.toolbox import Tool, Toolbox
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.tickets import Ticket
from shared.tokens import clip

_EARLIER_TRY = prompt(__file__, "earlier_try")
_KEPT = timedelta(hours=37)  # for as long as gateway lets a message wait
_TOKENS = 100


class _Entries(Value):
    lines: Text = ""
    hearsay: Hearsay | None = None  # what had been read when they were written


class Journal:
    def __init__(self, runtime: Runtime, ticket: Ticket) -> None:
        self._redis, self._key = runtime.bus.redis, ticket.journal_key
        self._entries = _Entries()

    async def earlier_try(self) -> str:
        """For the prompt; empty on a first try."""
        if stored := await self._redis.get(self._key):
            self._entries = _Entries.model_validate_json(stored)
        return self._entries.lines and _EARLIER_TRY + self._entries.lines

    def follow(self, toolbox: Toolbox) -> None:
        toolbox.after_act = partial(self._note, toolbox)
        if self._entries.hearsay:
            toolbox.heard(self._entries.hearsay)

    async def _note(self, toolbox: Toolbox, tool: Tool, arguments: BaseModel, result: str) -> None:
        given = clip(repr(arguments.model_dump(exclude_defaults=True, by_alias=True)), _TOKENS)
        line = f"{tool.name} {given} → {clip(' '.join(result.split()), _TOKENS)}"
        lines = f"{self._entries.lines}\n{line}"
        self._entries = _Entries(lines=lines, hearsay=toolbox.ticket.hearsay)
        with suppress(RedisError):
            await self._redis.set(self._key, self._entries.model_dump_json().encode(), ex=_KEPT)

    async def close(self) -> None:
        """Gateway does the same for a turn that is stopped or fails."""
        if self._entries.lines:
            await self._redis.delete(self._key)
