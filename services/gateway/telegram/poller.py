"""Long polling that stores each update before confirming it."""

import asyncio
import json
from datetime import timedelta
from typing import Any

import structlog
from aiogram.exceptions import (
    TelegramConflictError,
    TelegramNotFound,
    TelegramRetryAfter,
    TelegramUnauthorizedError,
)

from services.gateway.access import Access
from services.gateway.telegram.addressing import Json
from services.gateway.telegram.api import CALL_FAILED, Bot, GetRawUpdates
from services.gateway.telegram.rations import TOO_FAST, Rations, Verdict
from services.gateway.telegram.sieve import Sieve
from services.gateway.telegram.updates import KINDS, chat_of, stored_form
from shared.bus import REDIS_AWAY
from shared.messages.base import Chat
from shared.messages.chat import Outgoing, TelegramUpdate
from shared.runtime import Runtime
from shared.streams import OUTBOX, UPDATES
from shared.tasks import side_task

log = structlog.get_logger()

POLL_SECONDS = 30
ABANDON_AFTER = POLL_SECONDS + 15
DEAF_AFTER = timedelta(seconds=100)
LONGEST_PAUSE = 30
REMEMBERED = 300  # Telegram repeats only what it has not seen confirmed: 100 updates at most
_HEAD_START = 0.005  # seconds in which what was just stored has the process to itself

_BAD_TOKEN = "Telegram refuses TELEGRAM_BOT_TOKEN; get a new one from @BotFather and restart"
_CONFLICT = (
    "another program polls with this token, or a webhook is set; "
    "stop it, or give this bot a token of its own"
)


class Poller:
    def __init__(self, runtime: Runtime, bot: Bot, access: Access) -> None:
        self._bus, self._clock, self._bot = runtime.bus, runtime.clock, bot
        self._seen_key = f"gateway:seen:{bot.id}"
        self._sieve, self._rations = Sieve(runtime, bot), Rations(runtime, access)
        self._verdicts: dict[int, Verdict] = {}  # until stored, so that no update counts twice
        self._seen: list[int] | None = None  # as in Redis, unless a write may have been cut off
        self._offset: int | None = None
        self._heard = self._clock.now()
        self._fix: str | None = None
        self._failures = 0

    def problem(self) -> str | None:
        deaf = self._clock.now() - self._heard > DEAF_AFTER
        return self._fix or ("Telegram does not answer polls; check the network" if deaf else None)

    async def run(self) -> None:
        while True:
            try:
                updates = await self._poll()
                await self._store(updates)
                self._verdicts.clear()
            except (*CALL_FAILED, *REDIS_AWAY) as error:
                await self._clock.sleep(self._pause_after(error))
                continue
            # Not a high-water mark: after a quiet week, ids start again at random.
            self._offset = updates[-1]["update_id"] + 1 if updates else None
            if self._failures:
                log.info("polling_again")
            self._heard, self._fix, self._failures = self._clock.now(), None, 0
            await asyncio.sleep(_HEAD_START)

    async def _poll(self) -> list[dict[str, Any]]:
        method = GetRawUpdates(offset=self._offset, timeout=POLL_SECONDS, allowed_updates=KINDS)
        async with (
            side_task(self._bot(method, request_timeout=2 * ABANDON_AFTER)) as poll,
            side_task(self._clock.sleep(ABANDON_AFTER)) as limit,
        ):
            await asyncio.wait([poll, limit], return_when=asyncio.FIRST_COMPLETED)
            if not poll.done():
                raise TimeoutError
            return poll.result()

    async def _store(self, updates: list[dict[str, Any]]) -> None:
        if updates and self._seen is None:
            self._seen = json.loads(await self._bus.redis.get(self._seen_key) or "[]")
        seen = self._seen or []
        fresh = {u["update_id"]: u for u in updates if u["update_id"] not in seen}
        taken, to_tell = await self._sort(fresh)
        if not taken and not to_tell:
            return
        self._seen, seen = None, [*seen, *fresh][-REMEMBERED:]
        async with self._bus.transaction() as transaction:
            for index, (chat, update) in enumerate(taken):
                more = any(chat == later for later, _ in taken[index + 1 :])
                stored = TelegramUpdate(chat=chat, json_text=stored_form(update), more_follow=more)
                transaction.publish(UPDATES, stored)
            for chat in to_tell:
                transaction.publish(OUTBOX, Outgoing(chat=chat, text=TOO_FAST))
            transaction.redis.set(self._seen_key, json.dumps(seen))
        self._seen = seen

    async def _sort(self, updates: dict[int, Json]) -> tuple[list[tuple[Chat, Json]], list[Chat]]:
        """Those to store, and the chats that have to hear that they send too much."""
        taken, to_tell = [], []
        self._rations.next_poll()
        for number, update in updates.items():
            if (chat := chat_of(update)) and await self._sieve.passes(update, chat):
                if number not in self._verdicts:
                    self._verdicts[number] = await self._rations.judge(update, chat)
                if self._verdicts[number].is_taken:
                    taken.append((chat, update))
                elif self._verdicts[number].tell:
                    log.warning("too_fast", chat=chat.key)
                    to_tell.append(chat)
        return taken, to_tell

    def _pause_after(self, error: BaseException) -> float:
        fix = None
        if isinstance(error, TelegramUnauthorizedError | TelegramNotFound):
            fix = _BAD_TOKEN
        elif isinstance(error, TelegramConflictError):
            fix = _CONFLICT
        if not self._failures or fix != self._fix:
            log.error("poll_failed", error=type(error).__name__, fix=fix or "it will try again")
        self._fix, self._failures = fix, self._failures + 1
        if isinstance(error, TelegramRetryAfter):
            return error.retry_after
        if isinstance(error, TimeoutError):
            return 0  # the poll that hung was pause enough
        return LONGEST_PAUSE if fix else min(2.0 ** min(self._failures - 2, 8), LONGEST_PAUSE)
