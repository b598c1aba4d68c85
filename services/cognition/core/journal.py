"""What a turn has done so far, for the worker that takes it over after a crash or an outage."""

from contextlib import suppress
from datetime import timedelta

from pydantic import BaseModel
from redis.exceptions import RedisError

from shared.model.toolbox import Tool
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.tickets import JOURNAL_KEYS, Ticket
from shared.tokens import clip

_EARLIER_TRY = prompt(__file__, "earlier_try")
_KEPT = timedelta(hours=37)  # for as long as gateway lets a message wait
_TOKENS = 100


class Journal:
    def __init__(self, runtime: Runtime, ticket: Ticket) -> None:
        self._redis = runtime.bus.redis
        self._key = JOURNAL_KEYS.replace("*", ticket.occasion or ticket.id)
        self._lines = ""

    async def earlier_try(self) -> str:
        """For the prompt; empty on a first try."""
        stored = await self._redis.get(self._key)
        self._lines = stored.decode() if isinstance(stored, bytes) else ""
        return self._lines and _EARLIER_TRY + self._lines

    async def note(self, tool: Tool, arguments: BaseModel, result: str) -> None:
        given = clip(repr(arguments.model_dump(exclude_defaults=True, by_alias=True)), _TOKENS)
        self._lines += f"\n{tool.name} {given} → {clip(' '.join(result.split()), _TOKENS)}"
        with suppress(RedisError):
            await self._redis.set(self._key, self._lines.encode(errors="replace"), ex=_KEPT)

    async def close(self) -> None:
        if self._lines:
            await self._redis.delete(self._key)
