"""Runs a plugin's command or tool for one person, with that person's storage."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import structlog
from pydantic_core import to_json

from services.sandbox.plugins.answers import Result
from services.sandbox.plugins.files import Source
from services.sandbox.plugins.jobs import answer_in, job_for
from services.sandbox.plugins.records import Record
from services.sandbox.plugins.registry import Registry
from services.sandbox.plugins.storage import Shelf, Stored
from services.sandbox.runner import Runner
from shared.messages.base import Person
from shared.messages.plugins import Told
from shared.runtime import Runtime
from shared.tasks import KeyedLocks

log = structlog.get_logger()

_STORAGE_KB = 64
UNAVAILABLE = Told(text="That plugin is not available now.", failed=True)


@dataclass(frozen=True)
class Request:
    id: str
    person: Person
    scope: str
    kind: str
    name: str
    text: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


class Calls:
    def __init__(self, runtime: Runtime, runner: Runner, registry: Registry) -> None:
        self._runtime, self._runner, self._registry = runtime, runner, registry
        self._shelves = KeyedLocks()

    async def make(self, plugin: str, request: Request) -> Told:
        source, record = self._registry.sources[plugin], self._registry.records.plugins.get(plugin)
        shelf = Shelf(self._runtime.home, plugin, request.scope)
        async with self._shelves.hold(str(shelf.path)):
            if record is None or record.problem or request.person.id in record.closed_to:
                return UNAVAILABLE
            try:
                stored = shelf.read()
            except (OSError, ValueError):
                log.error("plugin_storage_damaged", file=str(shelf.path))
                return _failure(f"I cannot read the storage of {plugin}. The log names the file.")
            if request.id in stored.replies:
                return Told(text=stored.replies[request.id])
            result = await self._run(source, record, request, stored)
            if isinstance(result, Told):
                return result
            return await _keep(shelf, stored, request, result)

    async def _run(
        self, source: Source, record: Record, request: Request, stored: Stored
    ) -> Result | Told:
        person, now = request.person, await self._runtime.local_time()
        call = {
            "kind": request.kind,
            "offer": request.name,
            "arguments": request.arguments,
            "text": request.text,
            "storage": stored.data,
            "name": person.name,
            "is_owner": person.is_owner,
            "now": now.isoformat(),
            "zone": str(now.tzinfo),
        }
        ran = await self._runner.run(job_for(source.name, source.code, call))
        log.info("plugin_called", plugin=source.name, ending=ran.ending)
        if ran.ending == "not run":
            return _failure("I cannot run plugins just now", person, ran.output)
        result = answer_in(ran, Result)
        if not result.error:
            self._registry.note_success(record, person)
            return result
        await self._registry.note_failure(
            record, person, result.error, fatal=ran.ending != "exited"
        )
        return _failure(f"The plugin {source.name} failed", person, result.error)


async def _keep(shelf: Shelf, stored: Stored, request: Request, result: Result) -> Told:
    text = result.text if result.text.strip() else "The plugin had nothing to say."
    if result.storage is None:
        return Told(text=text, failed=True)
    encoded = to_json(result.storage)
    if len(encoded) > _STORAGE_KB * 1000:
        return _failure(f"This plugin's storage is full ({_STORAGE_KB} kB), so nothing was saved.")
    if encoded != to_json(stored.data):
        writing = asyncio.to_thread(shelf.write, stored.after(request.id, text, result.storage))
        try:
            await _to_the_end(asyncio.create_task(writing))
        except OSError as error:
            return _failure(f"I could not save that ({error.strerror}), so nothing was changed.")
    return Told(text=text)


async def _to_the_end(writing: asyncio.Task[None]) -> None:
    """A thread cannot be cancelled, so the lock is held until it is done."""
    try:
        await asyncio.shield(writing)
    finally:
        await asyncio.wait([writing])


def _failure(what: str, person: Person | None = None, details: str = "") -> Told:
    """Details are for the owner."""
    if person:
        what += f": {details}" if person.is_owner else "."
    return Told(text=what, failed=True)
