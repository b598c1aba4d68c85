"""Makes each change known: on disk first, then to the services and the owner."""

import asyncio
import secrets
from contextlib import suppress
from datetime import datetime

import structlog

from services.guardian.records import RecordBook
from services.guardian.rules.crew import Crew
from services.guardian.rules.lifecycle import MOODS
from shared.bus import REDIS_AWAY
from shared.messages.base import Notice
from shared.messages.guardian import SetMood, SnapshotNow
from shared.runtime import Runtime
from shared.standing import STANDING_KEY, Level, Posted, Standing
from shared.streams import GUARDIAN_NOTICES, SOUL_CHORES
from shared.tickets import new_id

log = structlog.get_logger()

_EFFECTS = {
    Level.NORMAL: "Everything runs.",
    Level.RESTRICTED: "I still answer, but background work is off.",
    Level.EMERGENCY: "Only /status, /rollback, /restart and /shutdown work. Other messages wait.",
}


class Herald:
    def __init__(self, runtime: Runtime, book: RecordBook) -> None:
        self._runtime, self._book, self.records = runtime, book, book.records
        self._lock = asyncio.Lock()
        condition = self.records.condition
        self._level = Level.NORMAL if book.was_damaged else condition.switch.level
        self._state = condition.state
        self._posted: Standing | None = None
        self.crew = Crew()
        self.woke = asyncio.Event()

    def standing(self, local: datetime) -> Standing:
        records = self.records
        return Standing(
            level=records.condition.switch.level,
            state=records.condition.state,
            quiet=self._runtime.settings.is_quiet(local),
            draining=bool(records.under_way or records.is_coming_back),
            parked=records.parked,
            epoch=records.epoch,
            release=records.releases.live,
            switching=self.crew.switching,
            on_trial=records.releases.trial is not None,
        )

    def tell(self, text: str) -> None:
        self.records.unsent.append(Notice(id=new_id(), text=text))

    def level_report(self) -> str:
        """For a change that the owner made, whose answer is its notice."""
        switch = self.records.condition.switch
        self._level = switch.level
        why = f": {switch.why}" if switch.why and switch.level is not Level.NORMAL else ""
        return f"{switch.level}{why}. {_EFFECTS[switch.level]}"

    async def announce(self, *, even_unchanged: bool = False) -> None:
        """If Redis is away, the next call does it."""
        async with self._lock:
            switch = self.records.condition.switch
            if switch.level is not self._level:
                log.warning("level", to=str(switch.level), because=switch.why)
                self.tell(f"{self._level} → {switch.level}: {switch.why}. {_EFFECTS[switch.level]}")
                self._level = switch.level
            self._book.save()
            with suppress(*REDIS_AWAY):
                standing = self.standing(await self._runtime.local_time())
                if even_unchanged or standing != self._posted or self.records.unsent:
                    await self._post(standing)

    async def _post(self, standing: Standing) -> None:
        notices, state = list(self.records.unsent), standing.state
        async with self._runtime.bus.transaction() as transaction:
            posted = Posted(standing=standing, serial=secrets.token_hex(4))
            transaction.redis.set(STANDING_KEY, posted.model_dump_json())
            for notice in notices:
                transaction.publish(GUARDIAN_NOTICES, notice)
            if state is not self._state:
                transaction.publish(SOUL_CHORES, SetMood(mood=MOODS[state], reason=state))
                if state.is_asleep:
                    transaction.publish(SOUL_CHORES, SnapshotNow(trigger=state))
        if state is not self._state:
            log.info("state", to=str(state))
            if self._state.is_asleep and not state.is_asleep:
                self.woke.set()
        self._posted, self._state = standing, state
        del self.records.unsent[: len(notices)]
        self._book.save()
