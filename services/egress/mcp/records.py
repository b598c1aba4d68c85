"""How far each call has come. It is kept in Redis, so no restart makes one ask or run twice."""

import asyncio
import hashlib
import json
from datetime import datetime, timedelta

import structlog

from services.egress.mcp import wording
from shared.bus import Delivery
from shared.messages.base import Value
from shared.messages.mcp import CALL_KEYS, CallMcpTool, DecideMcpCall, McpWord, Stage
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import MCP_WORDS
from shared.tickets import Ticket

log = structlog.get_logger()

_MINUTES_OPEN = 4
_QUESTION_CHARACTERS = 12_000  # three of Telegram's messages
_KEPT = timedelta(hours=37)  # for as long as gateway lets a message wait
_READ_KEPT = timedelta(minutes=15)

_APPROVED = Stage(name="approved")
_DECLINED = Stage(name="failed", text="The owner declined, so the call was not made.")
_LAPSED = Stage(name="failed", text="The owner did not answer in time, so the call was not made.")
_TOO_LONG = Stage(
    name="failed",
    text=f"The owner must read the arguments, and {_QUESTION_CHARACTERS:,} characters are the "
    "most that can be shown. The call was not made.",
)


class Record(Value):
    stage: Stage
    ticket: str = ""  # of the turn that waits for the owner
    lapses: datetime | None = None


def token_of(call: CallMcpTool, ticket: Ticket) -> str:
    """It follows from the whole call, so a yes counts for no other."""
    parts = ticket.occasion or ticket.id, call.id, call.server, call.tool, call.arguments
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Records:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._bus, self._clock = runtime, runtime.bus, runtime.clock
        self._changing = asyncio.Lock()  # a button may come just as its time runs out

    async def stage(self, token: str, ticket: Ticket) -> Stage | None:
        async with self._changing:
            if not (record := await self._read(token)):
                return None
            if self._has_lapsed(record):
                await self.note(token, _LAPSED)
                return _LAPSED
            if record.lapses and record.ticket != ticket.id:  # the turn is being run again
                await self._write(token, record.model_copy(update={"ticket": ticket.id}))
            return record.stage

    async def note(self, token: str, stage: Stage, *, read_only: bool = False) -> None:
        await self._write(token, Record(stage=stage), _READ_KEPT if read_only else _KEPT)

    async def ask(self, token: str, call: CallMcpTool, ticket: Ticket) -> Stage:
        text = wording.question(call, _MINUTES_OPEN)
        if len(text) > _QUESTION_CHARACTERS:
            return _TOO_LONG
        record = self._open(Stage(name="asked"), ticket.id)
        async with self._bus.transaction() as transaction:
            transaction.redis.set(_key(token), record.model_dump_json(), ex=_KEPT)
            transaction.publish(MCP_WORDS, McpWord(chat=ticket.chat, text=text, call=token))
        return record.stage

    async def on_decision(self, decision: DecideMcpCall, _: Delivery) -> Done:
        async with self._changing:
            record = await self._read(decision.call)
            if not record or record.stage == _LAPSED or self._has_lapsed(record):
                return Done(refusal=wording.TOO_LATE)
            if record.stage.name != "asked":
                return Done(refusal=wording.ANSWERED)
            if not decision.approve:
                await self.note(decision.call, _DECLINED)
            elif await self._runtime.tickets.get(record.ticket):
                await self._write(decision.call, self._open(_APPROVED, record.ticket))
            else:
                await self.note(decision.call, _LAPSED)
                return Done(refusal=wording.TOO_LATE)
        log.info("mcp_decided", approved=decision.approve)
        return Done()

    def _open(self, stage: Stage, ticket: str) -> Record:
        lapses = self._clock.now() + timedelta(minutes=_MINUTES_OPEN)
        return Record(stage=stage, ticket=ticket, lapses=lapses)

    def _has_lapsed(self, record: Record) -> bool:
        return record.lapses is not None and self._clock.now() >= record.lapses

    async def _read(self, token: str) -> Record | None:
        stored = await self._bus.redis.get(_key(token))
        return Record.model_validate_json(stored) if stored else None

    async def _write(self, token: str, record: Record, kept: timedelta = _KEPT) -> None:
        await self._bus.redis.set(_key(token), record.model_dump_json(), ex=kept)


def _key(token: str) -> str:
    return CALL_KEYS.replace("*", token)
