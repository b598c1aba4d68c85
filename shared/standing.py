"""What guardian allows just now. It writes one Redis key, and every service obeys it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from enum import StrEnum

from redis.asyncio import Redis
from redis.exceptions import RedisError

from shared.messages.base import Value
from shared.releases import Release
from shared.tasks import until_tick

STANDING_KEY = "guardian:standing"


class Level(StrEnum):
    NORMAL = "NORMAL"
    RESTRICTED = "RESTRICTED"
    EMERGENCY = "EMERGENCY"


class State(StrEnum):
    NORMAL = "normal"
    THROTTLED = "throttled"
    DRAINED = "drained"
    RESTING = "resting"
    DORMANT = "dormant"

    @property
    def is_asleep(self) -> bool:
        return self in (State.RESTING, State.DORMANT)


class Standing(Value):
    level: Level = Level.NORMAL
    state: State = State.NORMAL
    quiet: bool = False  # the owner's quiet hours
    draining: bool = False  # a restart or a shutdown waits for the running turns
    parked: bool = False
    epoch: str = ""  # a service that sees this change restarts
    release: Release | None = None  # None: the stock code
    switching: str | None = None  # the worker whose turn it is to restart on it, or EVERY_WORKER
    on_trial: bool = False  # gateway reports how its turns end

    @property
    def is_halted(self) -> bool:
        return self.parked or self.level is Level.EMERGENCY

    @property
    def takes_turns(self) -> bool:
        return not self.is_halted and not self.draining

    @property
    def continues_background(self) -> bool:
        return self.takes_turns and self.level is Level.NORMAL

    def starts_background(self, *, exploring: bool) -> bool:
        too_tired = (State.THROTTLED, State.DRAINED) if exploring else (State.DRAINED,)
        return self.continues_background and self.state not in too_tired


class Posted(Value):
    standing: Standing
    serial: str  # changes with every posting, which is how guardian shows that it lives


class StandingWatch:
    def __init__(self, redis: Redis, stale_after: float) -> None:
        self._redis, self._stale_after = redis, stale_after
        self._posted: Posted | None = None
        self._unchanged_for = 0.0  # seconds of looking: our own stall accuses nobody
        self._first_epoch: str | None = None
        self._changes = 0  # one that is undone between two looks may have been obeyed meanwhile
        self.listeners: list[Callable[[], Awaitable[None]]] = []

    @property
    def guardian_is_silent(self) -> bool:
        limit = self._stale_after if self._posted else 4 * self._stale_after  # it may be starting
        return self._unchanged_for > limit

    @property
    def current(self) -> Standing:
        """Without guardian people are answered and background work is off. Parked stays parked."""
        if self._posted and not self.guardian_is_silent:
            return self._posted.standing
        last = self._posted.standing if self._posted else Standing()
        return Standing(level=Level.RESTRICTED, parked=last.parked, release=last.release)

    @property
    def restart_is_due(self) -> bool:
        return bool(self._posted and self._posted.standing.epoch != self._first_epoch)

    async def refresh(self) -> Standing:
        return self.take_in(await self._redis.get(STANDING_KEY))

    def take_in(self, stored: bytes | str | None) -> Standing:
        if stored and (posted := Posted.model_validate_json(stored)) != self._posted:
            self._changes += posted.standing != self.current
            self._posted, self._unchanged_for = posted, 0
            if self._first_epoch is None:
                self._first_epoch = posted.standing.epoch
        return self.current

    async def follow(self, every: float) -> None:
        """Keep `current` fresh, and call the listeners when it changes."""
        told = self._changes, self.guardian_is_silent
        while True:
            await asyncio.sleep(seconds := until_tick(every))
            with suppress(RedisError):
                await self.refresh()
                self._unchanged_for += seconds
                if (now := (self._changes, self.guardian_is_silent)) != told:
                    for listener in self.listeners:
                        await listener()
                    told = now
