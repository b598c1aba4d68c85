"""Who may talk to the bot. Nobody, until the owner is set or has paired."""

import secrets
from collections import deque
from datetime import datetime, timedelta

from shared.bus import NoReply, TryLater
from shared.messages.base import OWNER, TERMINAL, Chat, Person
from shared.messages.soul import Done, Pair
from shared.profile import Profile, read_profile
from shared.runtime import Runtime
from shared.streams import SOUL_COMMANDS

_CODE_KEY = "gateway:pairing"
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that reads as another
_CODE_LENGTH = 10
_STRANGERS_AN_HOUR = 10


class Access:
    def __init__(self, runtime: Runtime) -> None:
        self._bus, self._settings, self._clock = runtime.bus, runtime.settings, runtime.clock
        self.last_known_owner = self._settings.owner_id
        self._greeted: deque[tuple[int, datetime]] = deque(maxlen=_STRANGERS_AN_HOUR)

    async def profile(self, known: Profile | None = None) -> Profile:
        """`known`, here and below, is one that the caller has just read."""
        if profile := known or await read_profile(self._bus.redis):
            return profile
        raise TryLater  # until soulstore has said who is let in, nobody is judged

    async def owner(self, known: Profile | None = None) -> int | None:
        self.last_known_owner = self._settings.owner_id or (await self.profile(known)).owner_id
        return self.last_known_owner

    async def owners_chat(self) -> Chat:
        owner = await self.owner()
        return Chat(id=owner) if owner and self._settings.telegram_bot_token else TERMINAL

    async def person(
        self, user: int | None, name: str = "", known: Profile | None = None
    ) -> Person | None:
        """None for a stranger."""
        if user in (None, self._settings.owner_id):
            return Person(id=OWNER, name=name)
        profile = await self.profile(known)
        if user == await self.owner(profile):
            return Person(id=OWNER, name=name)
        is_guest = user in profile.guests(self._settings)
        return Person(id=str(user), name=name) if is_guest else None

    async def member(self, user: int, name: str, known: Profile | None = None) -> Person | None:
        """Anyone in a group is a guest there, the owner too. None for one who is shut out."""
        is_host = user == await self.owner(known)
        if not is_host and (await self.profile(known)).has_denied(user):
            return None
        return Person(id=str(user), name=name, is_host=is_host)

    async def serves(self, group: int, known: Profile | None = None) -> bool:
        return group in (await self.profile(known)).groups

    async def is_welcome(self, person: Person, chat: Chat) -> bool:
        """Whether someone who was let in earlier still is."""
        if person.is_owner:
            return True
        if chat.is_private:
            return await self.person(int(person.id)) is not None
        return await self.serves(chat.id) and await self.member(int(person.id), "") is not None

    async def pairing_code(self) -> str:
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
        earlier = await self._bus.redis.set(_CODE_KEY, code, nx=True, get=True)
        return earlier.decode() if isinstance(earlier, bytes) else code

    async def is_code(self, text: str) -> bool:
        offered = text.removeprefix("/start").strip().upper().encode(errors="replace")
        return len(offered) == _CODE_LENGTH and secrets.compare_digest(
            offered, (await self.pairing_code()).encode()
        )

    async def pair(self, user: int, text: str) -> bool:
        """Make `user` the owner, if there is none and `text` is the code."""
        if await self.owner() or not await self.is_code(text):
            return False
        try:
            await self._bus.ask(SOUL_COMMANDS, Pair(user=user), Done)
        except NoReply:
            raise TryLater from None
        await self._bus.redis.delete(_CODE_KEY)
        return await self.owner() == user

    async def word_for_stranger(self, user: int) -> str | None:
        """Once each, and for a few an hour, so that a flood gets no echo."""
        now = self._clock.now()
        recent = [who for who, at in self._greeted if now - at < timedelta(hours=1)]
        if user in recent or len(recent) == _STRANGERS_AN_HOUR:
            return None
        self._greeted.append((user, now))
        if await self.owner():
            return f"This bot is private. Its owner can let you in with: /allow {user}"
        return "This bot has no owner yet. If it is yours, send the pairing code from its log."
