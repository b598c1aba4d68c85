"""Fetches a file from Telegram. Its address holds the token, so no error's text is passed on."""

import asyncio
from contextlib import aclosing

import structlog
from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest
from aiohttp import ClientError

from services.gateway.media.downloads import NotDownloaded
from services.gateway.telegram.api import CALL_FAILED

log = structlog.get_logger()

_SECONDS = 120
_PAUSES = (0, 0.5, 2)


async def download(bot: Bot, file_id: str, most_bytes: int) -> bytes:
    for pause in _PAUSES:
        await asyncio.sleep(pause)
        try:
            return await _download(bot, file_id, most_bytes)
        except (*CALL_FAILED, ClientError) as error:
            log.warning("download_failed", error=type(error).__name__)
            if isinstance(error, TelegramBadRequest):
                break
    raise NotDownloaded("Telegram did not hand it over. Please send it again")


async def _download(bot: Bot, file_id: str, most_bytes: int) -> bytes:
    path = (await bot.get_file(file_id)).file_path or ""
    url, content = bot.session.api.file_url(bot.token, path), bytearray()
    async with aclosing(bot.session.stream_content(url, timeout=_SECONDS)) as chunks:
        async for chunk in chunks:
            content += chunk
            if len(content) > most_bytes:
                raise NotDownloaded("it is larger than Telegram said")
    return bytes(content)
