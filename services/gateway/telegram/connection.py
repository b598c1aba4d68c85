"""Joins the Telegram parts to the rest of gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog

from services.gateway.access import Access
from services.gateway.reception import Reception
from services.gateway.telegram.api import CALL_FAILED, Bot
from services.gateway.telegram.broadcast import open_channel
from services.gateway.telegram.channel import TelegramChannel
from services.gateway.telegram.download import download
from services.gateway.telegram.inbox import Inbox
from services.gateway.telegram.menu import Menu
from services.gateway.telegram.poller import Poller
from shared.bus import REDIS_AWAY, TryLater
from shared.catalog import CatalogWatch
from shared.runtime import Runtime
from shared.streams import UPDATES

log = structlog.get_logger()

_REDIS_IS_DOWN = (
    "My Redis is down, perhaps because the disk is full. Telegram keeps your messages for a day, "
    "and I'll answer when it's back. `metabot doctor` on the host says more."
)


class Connection:
    def __init__(self, runtime: Runtime, bot: Bot, access: Access, plugins: CatalogWatch) -> None:
        self._runtime, self._bot, self._access = runtime, bot, access
        self._menu = Menu(bot, plugins)
        self.channel = TelegramChannel(bot, runtime.clock, runtime.bus.redis)
        self.download = partial(download, bot)
        self.open_channel = partial(open_channel, bot, self.channel)

    def bring_updates_to(self, reception: Reception) -> None:
        inbox = Inbox(reception, self._access, self.channel, self._menu, self._bot)
        self._runtime.bus.subscribe(UPDATES, inbox.on_update, farewell=inbox.apologise)

    @asynccontextmanager
    async def polling(self) -> AsyncIterator[None]:
        poller = Poller(self._runtime, self._bot, self._access)
        self._runtime.checks.append(poller.problem)
        background = self._runtime.background
        async with background(poller.run()), background(self._tend()), background(self._alarm()):
            yield

    async def _alarm(self) -> None:
        """Redis stops when its disk is full, so this one notice cannot go through the outbox."""
        silent_checks = 0
        while True:
            await self._runtime.clock.sleep(30)
            silent_checks = silent_checks + 1 if self._runtime.bus.problem() else 0
            if silent_checks == 2 and (owner := self._access.last_known_owner):
                with suppress(*CALL_FAILED):
                    await self._bot.send_message(owner, _REDIS_IS_DOWN)

    async def _tend(self) -> None:
        while not await self._offer_pairing():  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        await self._menu.keep_registered()

    async def _offer_pairing(self) -> bool:
        """False until soulstore has said whether there is an owner."""
        try:
            if await self._access.owner():
                return True
            code = await self._access.pairing_code()
        except (TryLater, *REDIS_AWAY):
            return False
        link = {}
        with suppress(*CALL_FAILED):
            link["link"] = f"https://t.me/{(await self._bot.as_user()).username}?start={code}"
        log.warning("pair_now", code=code, **link, how="send the code to your bot in Telegram")
        return True
