"""Backups in the running bot: one a day, and one whenever the owner asks."""

import asyncio
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

import structlog

from services.soulstore.backups import archives
from services.soulstore.backups.life import is_newborn, lineage
from services.soulstore.backups.packing import Rewritten, Survey, survey
from services.soulstore.backups.shell import shell_of
from services.soulstore.keeper import Keeper
from services.soulstore.soul import Soul
from shared import transit
from shared.bus import Delivery, Handler
from shared.messages.backups import Export, Exported
from shared.messages.base import Notice
from shared.runtime import Runtime
from shared.streams import Service

log = structlog.get_logger()

_LEAST_FREE_BYTES = 200 * 2**20
_FAILED = "I could not back up my soul to {folder}: {why}. I try again every hour."
_LITTLE_ROOM = "The disk with my backups, {folder}, has under 200 MB free. Please make room."
_LEFT_OUT = "My soul is backed up, but I had to leave out {what}."
_MOST_NAMED = 5
_EARLIER_SOUL = (
    "I am newly born, but there are backups of an earlier soul, and I leave them alone. "
    "To bring it back, run: metabot soul import {path}"
)


class Backups:
    def __init__(self, runtime: Runtime, keeper: Keeper) -> None:
        self._runtime, self._keeper = runtime, keeper
        self._home, self._folder = runtime.home, runtime.home.backups
        self._told: set[str] = set()  # troubles that still last
        self.commands: tuple[Handler, ...] = (self.on_export,)

    async def on_export(self, _: Export, __: Delivery) -> Exported:
        try:
            surveyed = await self._keeper.read(survey)
            path, _left_out = await asyncio.to_thread(self._archive, surveyed, "export")
            content = await asyncio.to_thread(_take_if_small, path)
        except (OSError, Rewritten) as error:
            return Exported(refusal=f"I could not make the archive: {_why(error)}.")
        missing = surveyed.manifest.missing
        if content is None:
            return Exported(path=self._home.on_host(path), missing=missing)
        redis = self._runtime.bus.redis
        file = await transit.put_file(redis, Service.SOULSTORE, path.name, content)
        return Exported(attachment=file, missing=missing)

    async def point_to_an_earlier_soul(self) -> None:
        """At the start and on pairing, since the first message ends the soul's newness."""
        with suppress(OSError):  # the first backup reports a folder that cannot be read
            if not (earlier := archives.archives(self._folder)):
                return
            if await self._keeper.read(self._has_no_past):
                owner, today = (await self._runtime.profile()).owner_id, self._today
                text = _EARLIER_SOUL.format(path=self._home.on_host(earlier[-1]))
                await self._keeper.tell_owner(Notice(id=f"earlier:{owner}:{today}", text=text))

    async def see_to_it(self) -> bool:
        """Back up if it is due. False if that failed."""
        await self._tell_once(news := await self._look())
        return "failed" not in news

    async def _look(self) -> dict[str, str]:
        """Back up if it is due. Returns what the owner should know, by its kind."""
        news, folder = {}, self._home.on_host(self._folder)
        try:
            if left_out := await self._back_up_if_due():
                news["shell"] = _LEFT_OUT.format(what=", ".join(left_out[:_MOST_NAMED]))
            if self._folder.exists() and shutil.disk_usage(self._folder).free < _LEAST_FREE_BYTES:
                news["room"] = _LITTLE_ROOM.format(folder=folder)
        except Exception as error:  # no backup is worth the bot's memory going down
            log.exception("backup_failed")
            news["failed"] = _FAILED.format(folder=folder, why=_why(error))
        return news

    async def _back_up_if_due(self) -> list[str]:
        """Returns what it left out."""
        if archives.has_daily(self._folder, await self._keeper.read(lineage), self._today):
            return []
        if await self._keeper.read(self._has_no_past) and not self._plugins_have_stored():
            return []
        surveyed = _whole(await self._keeper.read(survey))
        path, left_out = await asyncio.to_thread(self._archive, surveyed, "daily")
        log.info("backed_up", archive=path.name)
        return left_out

    @property
    def _today(self) -> date:
        return self._runtime.clock.now().date()

    def _has_no_past(self, soul: Soul) -> bool:
        """One that has forgotten everything looks newborn, but its archives must still rotate."""
        return not archives.archives(self._folder, lineage(soul)) and is_newborn(soul)

    def _plugins_have_stored(self) -> bool:
        return any(self._home.plugin_storage.glob("*/*.json"))

    def _archive(self, surveyed: Survey, occasion: archives.Occasion) -> tuple[Path, list[str]]:
        shell = shell_of(self._home)
        return archives.add(self._folder, surveyed, occasion, shell), shell.left_out

    async def _tell_once(self, news: dict[str, str]) -> None:
        today = self._today
        for kind in news.keys() - self._told:  # the id keeps a restart from repeating it
            await self._keeper.tell_owner(Notice(id=f"backups:{kind}:{today}", text=news[kind]))
        self._told = set(news)


def _whole(surveyed: Survey) -> Survey:
    """Archives with a hole in them must not rotate the sound ones away."""
    if missing := surveyed.manifest.missing:
        raise ValueError(f"I have no sound copy of {missing[0]}")
    return surveyed


def _take_if_small(path: Path) -> bytes | None:
    if path.stat().st_size > transit.MOST_BYTES:
        return None
    content = path.read_bytes()
    path.unlink()
    return content


def _why(error: Exception) -> str:
    return str(error.strerror).lower() if isinstance(error, OSError) else str(error)
