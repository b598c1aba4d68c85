"""Settings made in chat. Soulstore keeps them in the soul and shows them in Redis."""

from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from pydantic import Field
from redis.asyncio import Redis

from shared.messages.base import Person, Value
from shared.messages.soul import Character
from shared.settings import Dollars, Settings
from shared.tiers import Tier

PROFILE_KEY = "soul:profile"
CHARACTER_KEY = "soul:character"  # who the bot is, for the turns that soulstore misses


class Profile(Value):
    version: int = 1
    owner_id: int | None = None
    access: dict[int, bool] = Field(default_factory=dict)  # overrules METABOT_ALLOWED_USERS
    groups: frozenset[int] = frozenset()  # the chat ids of those that the owner allowed
    titles: dict[int, str] = Field(default_factory=dict)  # of the groups, when they were allowed
    pins: dict[str, Tier] = Field(default_factory=dict)
    daily_budget_usd: Dollars | None = None
    timezone: ZoneInfo | None = None
    guest_zones: dict[str, ZoneInfo] = Field(default_factory=dict)
    reaches_out: bool = True

    def owner(self, settings: Settings) -> int | None:
        return settings.owner_id or self.owner_id

    def guests(self, settings: Settings) -> set[int]:
        listed = dict.fromkeys(settings.allowed_users, True) | self.access
        return {user for user, allowed in listed.items() if allowed} - {self.owner(settings) or 0}

    def has_denied(self, user: int) -> bool:
        return self.access.get(user) is False

    def budget(self, settings: Settings) -> float:
        chosen = self.daily_budget_usd
        return settings.daily_budget_usd if chosen is None else chosen

    def zone(self, settings: Settings, person: Person | None = None) -> ZoneInfo:
        """The owner's, unless `person` is a guest who has set one."""
        own = self.guest_zones.get(person.id) if person else None
        return own or self.timezone or settings.timezone

    def day(self, settings: Settings, moment: datetime) -> date:
        return moment.astimezone(self.zone(settings)).date()


async def read_profile(redis: Redis) -> Profile | None:
    """None until soulstore has started once on this Redis."""
    return parse_profile(await redis.get(PROFILE_KEY))


@lru_cache(maxsize=1)  # every message reads it, and it seldom changes
def parse_profile(stored: bytes | str | None) -> Profile | None:
    return Profile.model_validate_json(stored) if stored else None


async def read_character(redis: Redis) -> Character | None:
    stored = await redis.get(CHARACTER_KEY)
    return Character.model_validate_json(stored) if stored else None
