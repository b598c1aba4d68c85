"""How much anyone but the owner may send. What is beyond it is never stored."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from services.gateway.access import Access
from services.gateway.telegram import addressing
from services.gateway.telegram.addressing import Json
from services.gateway.telegram.updates import KINDS
from shared.messages.base import Chat
from shared.profile import Profile, read_profile
from shared.runtime import Runtime

UPDATES_AT_ONCE, UPDATES_A_MINUTE = 200, 10
BYTES_A_DAY = 2 * 2**20
TOO_FAST = (
    "That is more than I take from one person or group, so I am leaving some of it out. "
    "Please send it again later."
)
_TOLD_EVERY = timedelta(hours=1)
_REMEMBERED = 10_000
_STRANGERS = 0  # they share one ration


@dataclass
class Ration:
    """It fills up again steadily."""

    at: datetime
    size: int = 1
    updates_used: float = 0
    bytes_used: float = 0
    told_at: datetime | None = None

    def has_room(self, weight: int, now: datetime) -> bool:
        passed, self.at = max(now - self.at, timedelta()) * self.size, now
        minutes, days = passed / timedelta(minutes=1), passed / timedelta(days=1)
        self.updates_used = max(self.updates_used - minutes * UPDATES_A_MINUTE, 0)
        self.bytes_used = max(self.bytes_used - days * BYTES_A_DAY, 0)
        return (
            self.updates_used + 1 <= UPDATES_AT_ONCE * self.size
            and self.bytes_used + weight <= BYTES_A_DAY * self.size
        )

    def use(self, weight: int) -> None:
        self.updates_used += 1
        self.bytes_used += weight

    def is_news(self, now: datetime) -> bool:
        if is_news := not self.told_at or now - self.told_at > _TOLD_EVERY:
            self.told_at = now
        return is_news


class Verdict(NamedTuple):
    is_taken: bool
    tell: bool = False  # the chat should hear that it was not


class Rations:
    def __init__(self, runtime: Runtime, access: Access) -> None:
        self._runtime, self._access = runtime, access
        self._rations: dict[int, Ration] = {}  # by user or group, the longest unused first
        self._profile: Profile | None = None
        self._is_fresh = False

    def next_poll(self) -> None:
        """Who is a guest is read once for all the updates of a poll."""
        self._is_fresh = False

    async def judge(self, update: Json, chat: Chat) -> Verdict:
        body = next(update[kind] for kind in KINDS if kind in update)
        user, settings = _sender(body, chat), self._runtime.settings
        if user == settings.owner_id:
            return Verdict(is_taken=True)
        if not self._is_fresh:
            self._profile = await read_profile(self._runtime.bus.redis) or self._profile
            self._is_fresh = True
        profile, now = self._profile, self._runtime.clock.now()
        if profile and user == profile.owner(settings):
            return Verdict(is_taken=True)
        is_stranger = profile and chat.is_private and user not in profile.guests(settings)
        rations = [self._ration(_STRANGERS if is_stranger else user, now)]
        if chat.id != user:
            rations.append(self._ration(chat.id, now))
        weight = len(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        if not (spent := [each for each in rations if not each.has_room(weight, now)]):
            for each in rations:
                each.use(weight)
            return Verdict(is_taken=True)
        if profile and is_stranger:  # no flood keeps the owner from pairing
            may_pair = not profile.owner(settings)
            return Verdict(may_pair and await self._access.is_code(str(body.get("text"))))
        return Verdict(is_taken=False, tell=bool(profile) and spent[-1].is_news(now))

    def _ration(self, whose: int, now: datetime) -> Ration:
        ration = self._rations.pop(whose, None) or Ration(now, size=2 if whose < 0 else 1)
        self._rations[whose] = ration
        if len(self._rations) > _REMEMBERED:
            del self._rations[next(iter(self._rations))]
        return ration


def _sender(body: Json, chat: Chat) -> int:
    try:
        return chat.id if chat.is_private else addressing.author(body) or chat.id
    except (LookupError, AttributeError, TypeError, ValueError):
        return chat.id
