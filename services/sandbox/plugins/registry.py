"""Which plugins are loaded. Keeps that equal to the files, and tells the others and the owner."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

import structlog
from redis.exceptions import RedisError

from services.sandbox.plugins.answers import Description
from services.sandbox.plugins.files import Origin, Source
from services.sandbox.plugins.jobs import answer_in, job_for
from services.sandbox.plugins.names import Allotment, allot
from services.sandbox.plugins.records import Record, Records
from services.sandbox.plugins.sources import Sources
from services.sandbox.plugins.storage import folder_of
from services.sandbox.runner import Runner
from shared.messages.base import Notice, Person
from shared.messages.plugins import PLUGINS_KEY
from shared.runtime import Runtime
from shared.shell import digest_of
from shared.streams import SANDBOX_NOTICES
from shared.tasks import until_tick

log = structlog.get_logger()

STRIKES = 3
_TRY_AGAIN_AFTER = timedelta(minutes=1)


class Registry:
    def __init__(self, runtime: Runtime, runner: Runner) -> None:
        self._runtime, self._runner, self._files = runtime, runner, Sources(runtime)
        self._path = folder_of(runtime.home) / "records.json"
        self.records = Records.read(self._path)
        self._saved = self.records.model_copy(deep=True)
        self.sources: dict[str, Source] = {}
        self.allotment = Allotment()
        self.cannot_run = ""  # why some have no record
        self._tried_at = runtime.clock.now()
        self._strikes: Counter[tuple[str, str]] = Counter()  # in a row, by digest and person
        self._loading, self._announcing = asyncio.Lock(), asyncio.Lock()

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(until_tick(self._runtime.bus.patience.sweep_every))
            with suppress(RedisError):
                await self.reload()

    async def show_life(self) -> None:
        while True:
            await asyncio.sleep(until_tick(self._runtime.bus.patience.pulse_every))
            with suppress(RedisError):
                await self.announce()

    async def reload(self, *, anyway: bool = False) -> None:
        """A changed plugin answers in its old version until the new one is described."""
        sources, now = await self._files.look(), self._runtime.clock.now()
        retry = self.cannot_run and now - self._tried_at > _TRY_AGAIN_AFTER
        if sources == self.sources and not retry and not anyway:
            return
        self._tried_at = now
        async with self._loading:
            await self._load(sources, self.records.plugins)
        await self.announce()

    async def switch(self, name: str, *, on: bool) -> None:
        if not on:
            self.records.turned_off.add(name)
        else:
            async with self._loading:
                others = {n: record for n, record in self.records.plugins.items() if n != name}
                await self._load(self.sources, others)
                self.records.turned_off.discard(name)
                self._allot()
                if record := self.records.plugins.get(name):  # the reply says what is wrong
                    record.told = set(self._complaints(self.sources[name], record))
        await self.announce()

    def note_success(self, record: Record, person: Person) -> None:
        self._strikes.pop((record.digest, person.id), None)

    async def note_failure(self, record: Record, person: Person, how: str, *, fatal: bool) -> None:
        """A guest's failures close the plugin to that guest alone."""
        key = record.digest, person.id
        self._strikes[key] += 1
        if fatal or self._strikes[key] >= STRIKES:
            del self._strikes[key]
            if not person.is_owner:
                record.closed_to.add(person.id)
            elif not record.misbehaved:
                record.misbehaved = how if fatal else f"it failed {STRIKES} times in a row ({how})"
            await self.announce()

    async def announce(self) -> None:
        self._allot()
        async with self._announcing:
            try:
                await self._post()
            finally:
                if self.records != self._saved:
                    self._saved = self.records.model_copy(deep=True)
                    await asyncio.to_thread(self._saved.write, self._path)

    async def _load(self, sources: dict[str, Source], known: dict[str, Record]) -> None:
        found = await asyncio.gather(
            *(self._record_of(s, known.get(n)) for n, s in sources.items())
        )
        records = dict(zip(sources, found, strict=True))
        self.cannot_run = next((why for why in found if isinstance(why, str)), "")
        self.records.plugins = {name: r for name, r in records.items() if isinstance(r, Record)}
        self.sources = sources

    def _allot(self) -> None:
        known = self.records.plugins
        working = (n for n in self.sources if n in known and n not in self.records.turned_off)
        self.allotment = allot({n: known[n].description for n in working if not known[n].problem})

    async def _post(self) -> None:
        bus = self._runtime.bus
        news = [
            (name, record, complaint)
            for name, record in self.records.plugins.items()
            for complaint in self._complaints(self.sources[name], record)
            if complaint not in record.told and name not in self.records.turned_off
        ]
        async with bus.transaction() as transaction:
            lasts = math.ceil(3 * bus.patience.pulse_every)
            catalog = self.allotment.catalog.model_copy(
                update={"runs_jobs": not self._runner.obstacle}
            )
            transaction.redis.set(PLUGINS_KEY, catalog.model_dump_json(), ex=lasts)
            for number, (name, _, complaint) in enumerate(news, self.records.notices):
                notice = Notice(
                    id=f"plugin:{number}:{digest_of({complaint: None})}",
                    text=complaint,
                    # A plugin's own words are not for the model to take as the bot's.
                    remembered_as=f"[I reported a problem with the plugin {name}.]",
                )
                transaction.publish(SANDBOX_NOTICES, notice)
        self.records.notices += len(news)
        for _, record, complaint in news:
            record.told.add(complaint)

    def _complaints(self, source: Source, record: Record) -> Iterator[str]:
        name = source.name
        if record.problem:
            again = f", or with /plugins on {name}" if record.misbehaved else ""
            yield (
                f"I disabled the plugin {name}: {record.problem}\n"
                f"It comes back when its file changes{again}."
            )
        for refusal in self.allotment.refused.get(name, ()):
            yield f"I left out a part of the plugin {name}: {refusal}."
        for guest in sorted(record.closed_to):  # no details: they may quote the guest
            yield (
                f"The plugin {name} hung or kept failing for guest {guest}, so I closed it to "
                f"them. /plugins on {name} opens it again."
            )
        if source.replaces is Origin.EVOLVED:
            yield f"Your own {name}.py is used in place of the evolved plugin of that name."

    async def _record_of(self, source: Source, known: Record | None) -> Record | str:
        """Or why no job could be run, which is not the plugin's fault."""
        if known and known.digest == source.digest:
            return known
        if source.problem:
            return Record(digest=source.digest, description=Description(error=source.problem))
        result = await self._runner.run(job_for(source.name, source.code))
        if result.ending == "not run":
            return result.output
        description = answer_in(result, Description)
        log.info("plugin_described", plugin=source.name, works=not description.problem)
        return Record(digest=source.digest, description=description)
