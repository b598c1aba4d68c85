"""Egress's files: one for each day, and the budget and time zone last seen.

Each is replaced whole, so none can be torn, and in the background, so no call waits for the disk.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

import structlog
from pydantic import BaseModel

from services.egress.day import Day
from shared.files import replace_file
from shared.profile import Profile

log = structlog.get_logger()

Page = TypeVar("Page", bound=BaseModel)
DAYS_KEPT = 400
_PROFILE = "profile"
_GATHER_SECONDS = 0.02  # changes this close together share one write
_RETRY_SECONDS = 1


class Books:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._days: dict[date, Day] = {}
        self._unsaved: dict[str, BaseModel] = {}
        self._changed, self._saving = asyncio.Event(), asyncio.Lock()
        self.problem: str | None = None
        self.profile = self._read(_PROFILE, Profile)
        self._mark(_PROFILE, self.profile)  # the first save shows whether the disk takes writes

    def day(self, when: date) -> Day:
        if when not in self._days:
            self._forget_old_days(keep=when)
            day = self._days[when] = self._read(str(when), Day)
            day.charge_abandoned_calls()
        return self._days[when]

    def edit(self, when: date) -> Day:
        """The day, which will be saved with whatever the caller changes before it next awaits."""
        self._mark(str(when), day := self.day(when))
        return day

    def newest_first(self) -> Iterator[tuple[date, Day]]:
        return ((when, self.day(when)) for when in self._dates())

    def remember(self, profile: Profile) -> None:
        """Kept, so that a Redis wipe neither lifts the cap nor starts another day."""
        ours = Profile(daily_budget_usd=profile.daily_budget_usd, timezone=profile.timezone)
        if ours != self.profile:
            self.profile = ours
            self._mark(_PROFILE, ours)

    async def keep_saving(self) -> None:
        while True:
            await self._changed.wait()
            await asyncio.sleep(_RETRY_SECONDS if self.problem else _GATHER_SECONDS)
            await asyncio.shield(self.save())  # a thread cannot be cancelled, so it keeps the lock

    async def save(self) -> None:
        async with self._saving:
            self._changed.clear()
            pages, self._unsaved = self._unsaved, {}
            try:
                for name, page in pages.items():
                    content = page.model_dump_json(indent=1).encode()
                    await asyncio.to_thread(replace_file, self._path(name), content)
            except OSError as error:
                self._unsaved = pages | self._unsaved
                self._changed.set()
                self._note(f"cannot record spending in {self._folder} ({error.strerror})")
            else:
                self._note(None)

    def _note(self, problem: str | None) -> None:
        if problem and not self.problem:
            log.error("books_unwritable", problem=problem, fix="free some space; calls then resume")
        elif self.problem and not problem:
            log.info("books_writable")
        self.problem = problem

    def _mark(self, name: str, page: BaseModel) -> None:
        self._unsaved[name] = page
        self._changed.set()

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def _read(self, name: str, kind: type[Page]) -> Page:
        path = self._path(name)
        try:
            return kind.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return kind()
        except ValueError:
            kept = path.replace(path.with_suffix(".damaged"))
            log.error("books_damaged", kept_as=str(kept))
            return kind()

    def _dates(self) -> list[date]:
        dates = set(self._days)
        for path in self._folder.glob("*.json"):
            with suppress(ValueError):
                dates.add(date.fromisoformat(path.stem))
        return sorted(dates, reverse=True)

    def _forget_old_days(self, keep: date) -> None:
        """By count and not by age, so that a clock that jumps ahead erases nothing."""
        if self._path(str(keep)).exists():
            return
        for when in self._dates()[DAYS_KEPT:]:
            self._days.pop(when, None)
            with suppress(OSError):
                self._path(str(when)).unlink()
