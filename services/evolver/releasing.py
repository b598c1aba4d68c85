"""Keeps guardian's line of releases equal to the records, and learns what became of them.

It compares states and remembers no events, so either side may crash or lose Redis at any time.
"""

import asyncio
from contextlib import suppress
from datetime import datetime
from typing import Any

from services.evolver.git import GitFailed
from services.evolver.history import History
from services.evolver.records import Evolution, RecordBook, State, Step
from shared.bus import REDIS_AWAY, NoReply
from shared.messages.evolution import Line, OfferLine
from shared.releases import RELEASE_KEYS, Release
from shared.runtime import Runtime
from shared.streams import CLEARANCES

DEPTH = 10  # how far guardian can roll back while evolver is down
_INDEX = RELEASE_KEYS.replace("*", "stored")  # a hash of their keys, as no service may list keys


class Releasing:
    def __init__(self, runtime: Runtime, book: RecordBook, history: History) -> None:
        self._runtime, self._book, self._history = runtime, book, history
        self._changed = book.watch()
        self._stored: set[Release] | None = None

    async def run(self) -> None:
        while True:
            self._changed.clear()
            with suppress(NoReply, GitFailed, *REDIS_AWAY):
                await self._reconcile()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._runtime.bus.patience.sweep_every):
                    await self._changed.wait()

    async def _reconcile(self) -> None:
        records, standing = self._book.records, self._runtime.standing
        if records.awaits_replay:
            return
        line = records.line[-DEPTH:]
        releases = tuple(each.release for each in line if each.release)
        await self._store(line)
        agrees = standing.current.release == (releases[-1] if releases else None)
        if standing.guardian_is_silent or (agrees and not records.having(State.APPROVED)):
            return
        judged = await self._runtime.bus.ask(CLEARANCES, OfferLine(releases=releases), Line)
        note_rollbacks(line, judged, self._runtime.clock.now())
        self._note_progress(line, judged)
        self._book.save()

    async def _store(self, line: list[Evolution]) -> None:
        redis = self._runtime.bus.redis
        wanted = {each.release: each.commit for each in line if each.release and each.commit}
        if wanted.keys() == self._stored:
            return
        for release in wanted.keys() - (self._stored or set()):
            overlay = await self._history.overlay(wanted[release])
            await redis.hset(_INDEX, release.key, "")
            await redis.set(release.key, overlay.model_dump_json())
        indexed: Any = await redis.hgetall(_INDEX)
        known = {key.decode() for key in indexed}
        known |= {each.release.key for each in self._book.records.evolutions if each.release}
        if unwanted := known - {release.key for release in wanted}:
            await redis.delete(*unwanted)
            await redis.hdel(_INDEX, *unwanted)
        self._stored = set(wanted)

    def _note_progress(self, line: list[Evolution], judged: Line) -> None:
        for evolution in (each for each in line if each.state is State.APPROVED):
            if not evolution.release or evolution.release.id not in judged.live:
                evolution.mark(Step.ROLLOUT, "held", "until the level is NORMAL")
            elif judged.is_rolling_out:
                evolution.mark(Step.ROLLOUT, "running")
            else:
                evolution.mark(Step.ROLLOUT, "passed")
                evolution.mark(Step.PROBATION, "running" if judged.is_on_probation else "passed")
                if not judged.is_on_probation:
                    evolution.move(State.LIVE, self._runtime.clock.now())


def note_rollbacks(line: list[Evolution], judged: Line, now: datetime) -> None:
    why = None
    for evolution in line:
        release = evolution.release.id if evolution.release else ""
        if why := judged.rolled_back.get(release) or (why and "it was built on another"):
            if evolution.state is State.APPROVED:
                is_rolled_out = Step.PROBATION in evolution.marks
                evolution.mark(Step.PROBATION if is_rolled_out else Step.ROLLOUT, "failed", why)
            evolution.move(State.ROLLED_BACK, now, why)
