"""Keeps Telegram's command menu equal to the commands."""

import asyncio
from collections.abc import Iterable

import structlog
from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest
from aiogram.types import BotCommand, BotCommandScopeChat

from services.gateway.commands import every_command
from services.gateway.commands.command import Command
from services.gateway.telegram.api import CALL_FAILED
from shared.catalog import CatalogWatch

log = structlog.get_logger()

_LONGEST_MENU = 100  # Telegram refuses a longer one; /help lists the rest


class Menu:
    """Guests get the default menu; the owner's chat gets all commands."""

    def __init__(self, bot: Bot, plugins: CatalogWatch) -> None:
        self._bot, self._plugins = bot, plugins
        self._owner: int | None = None
        self._outdated = asyncio.Event()
        self._outdated.set()
        plugins.listeners.append(self._outdated.set)

    def show_to(self, owner: int) -> None:
        """Call it once the owner has written: before that, Telegram knows no such chat."""
        if owner != self._owner:
            self._owner = owner
            self._outdated.set()

    async def keep_registered(self) -> None:
        while await self._outdated.wait():
            self._outdated.clear()
            try:
                await self._register()
            except TelegramBadRequest as error:
                log.warning("menu_refused", why=error.message)
            except CALL_FAILED:
                await asyncio.sleep(60)
                self._outdated.set()

    async def _register(self) -> None:
        commands = every_command(self._plugins.last_seen).values()
        await self._bot.set_my_commands(_listed(c for c in commands if not c.owner_only))
        if self._owner:
            scope = BotCommandScopeChat(chat_id=self._owner)
            await self._bot.set_my_commands(_listed(commands), scope=scope)


def _listed(commands: Iterable[Command]) -> list[BotCommand]:
    listed = [BotCommand(command=each.name, description=each.summary) for each in commands]
    return listed[:_LONGEST_MENU]
