"""Picks what is meant for the bot out of a group's updates, before anything is stored."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta

from aiogram.types import User

from services.gateway.events import ALLOW, SPLIT_PASTE
from services.gateway.telegram import addressing
from services.gateway.telegram.addressing import Json
from services.gateway.telegram.api import Bot
from shared.messages.base import Chat
from shared.profile import Profile, read_profile
from shared.runtime import Runtime

_PARTS_APART_SECONDS = 2
_REMEMBERED = 200
_UNTIL_THE_SOUL_KNOWS = timedelta(minutes=1)


@dataclass(frozen=True)
class _Part:
    """A message that was let through, which others may continue."""

    id: int
    chat: Chat
    author: int | None
    date: int
    album: str | None
    is_long: bool

    def goes_on_in(self, later: "_Part", is_forward: bool) -> bool:
        """An album, a paste that Telegram split, or the forwards that follow a comment on them."""
        if self.album and self.album == later.album:
            return True
        at_once = later.date - self.date <= _PARTS_APART_SECONDS
        return at_once and (self.is_long or is_forward)


class Sieve:
    def __init__(self, runtime: Runtime, bot: Bot) -> None:
        self._runtime, self._bot = runtime, bot
        self._parts: deque[_Part] = deque(maxlen=_REMEMBERED)
        self._about_to_be_allowed: dict[int, datetime] = {}

    async def passes(self, update: Json, chat: Chat) -> bool:
        if chat.is_private:
            return True
        try:
            return await self._passes(update, chat)
        except (LookupError, AttributeError, TypeError, ValueError):
            return False  # nobody can say whom it was for

    async def _passes(self, update: Json, chat: Chat) -> bool:
        profile, now = await read_profile(self._runtime.bus.redis), self._runtime.clock.now()
        allowed = self._is_allowed(chat.id, profile, now)
        message = update.get("message") or update.get("edited_message")
        if not message:
            return allowed and "callback_query" in update
        if move := addressing.move(message):
            if was_allowed := not profile or move.old in profile.groups:
                self._about_to_be_allowed[move.new] = now + _UNTIL_THE_SOUL_KNOWS
            return was_allowed
        author = addressing.author(message)
        if not author or (profile and profile.has_denied(author)):
            return False
        if allowed:
            return self._is_for(await self._bot.as_user(), message, chat)
        if not profile or author != profile.owner(self._runtime.settings):
            return False
        me = await self._bot.as_user()
        typed = addressing.command(me, message)
        if typed and typed["name"].lower() == ALLOW and addressing.is_for(me, message):
            self._about_to_be_allowed[chat.id] = now + _UNTIL_THE_SOUL_KNOWS
            return True
        return False

    def _is_allowed(self, group: int, profile: Profile | None, now: datetime) -> bool:
        """In doubt it is, since reception judges again."""
        if profile and group not in profile.groups:
            return now < self._about_to_be_allowed.get(group, now)
        self._about_to_be_allowed.pop(group, None)
        return True

    def _is_for(self, me: User, message: Json, chat: Chat) -> bool:
        part = _Part(
            message["message_id"],
            chat,
            addressing.author(message),
            int(message["date"]),
            message.get("media_group_id"),
            len(message.get("text", "")) >= SPLIT_PASTE,
        )
        same = (each for each in self._parts if (each.chat, each.author) == (chat, part.author))
        last = max((each for each in same if each.id < part.id), key=lambda p: p.id, default=None)
        continues = bool(last and last.goes_on_in(part, "forward_origin" in message))
        if continues or addressing.is_for(me, message):
            self._parts.append(part)
            return True
        return False
