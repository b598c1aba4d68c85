"""Today's cap, and what the owner hears of it: the report and the warning."""

import asyncio
from datetime import date
from itertools import islice

from redis.exceptions import RedisError

from services.egress.allowance import deserves_warning
from services.egress.books import Books
from services.egress.shares import Share, size_of
from shared.bus import Delivery
from shared.messages.base import Notice
from shared.messages.spend import RaiseCap, ReportSpend, ResetCap, SpendLine, SpendReport
from shared.profile import Profile, read_profile
from shared.runtime import Runtime
from shared.streams import SPEND_NOTICES

DAYS_REPORTED = 30


class Budget:
    def __init__(self, runtime: Runtime, books: Books) -> None:
        self._runtime, self._books = runtime, books
        self._unchecked = asyncio.Event()

    async def refresh(self) -> None:
        self.follow(await read_profile(self._runtime.bus.redis))

    def follow(self, profile: Profile | None) -> None:
        if profile:
            self._books.remember(profile)

    def today(self) -> date:
        return self._books.profile.day(self._runtime.settings, self._runtime.clock.now())

    def cap(self, when: date) -> float:
        usual = self._books.profile.budget(self._runtime.settings)
        return max(usual, self._books.day(when).raised_to_usd)

    def spent_today(self) -> dict[date, float]:
        return {(today := self.today()): self._books.day(today).spent_usd}

    def left(self, when: date) -> float:
        return self.cap(when) - self._books.day(when).spent_usd

    def left_of(self, share: Share, when: date) -> float:
        size = size_of(share, self._runtime.settings)
        return self.cap(when) * size - self._books.day(when).spent_from(share)

    async def obey(self, command: ReportSpend | RaiseCap | ResetCap, _: Delivery) -> SpendReport:
        await self.refresh()
        today = self.today()
        match command:
            case RaiseCap() if command.day == today:  # yesterday's button raises nothing
                day = self._books.edit(today)
                day.raised_to_usd = max(day.raised_to_usd, command.to_usd)
            case ResetCap():
                self._books.edit(today).raised_to_usd = 0
        await self._books.save()
        return self._report(today)

    def note_spending(self) -> None:
        self._unchecked.set()

    async def keep_watch(self) -> None:
        while True:
            await self._unchecked.wait()
            self._unchecked.clear()
            try:
                await self._warn_once(self.today())
            except RedisError:
                await asyncio.sleep(self._runtime.bus.patience.longest_pause)
                self._unchecked.set()

    async def _warn_once(self, today: date) -> None:
        day, cap = self._books.day(today), self.cap(today)
        if deserves_warning(day.spent_usd, cap) and cap not in day.warned_at_caps:
            text = (
                f"I have spent ${day.spent_usd:.2f} of today's ${cap:.2f} budget. When it is used "
                "up I will stop answering until midnight, unless you raise it. "
                "/cost shows where it went, and /budget changes the limit."
            )
            notice = Notice(id=f"spend:{today}:{cap}", text=text)
            await self._runtime.bus.publish(SPEND_NOTICES, notice)
            self._books.edit(today).warned_at_caps.append(cap)

    def _report(self, today: date) -> SpendReport:
        day = self._books.day(today)
        days = (
            SpendLine(name=str(when), calls=each.calls, usd=each.spent_usd)
            for when, each in self._books.newest_first()
            if each.calls
        )
        return SpendReport(
            day=today,
            spent_usd=day.spent_usd,
            cap_usd=self.cap(today),
            by_model=day.totals(lambda line: line.model),
            by_purpose=day.totals(lambda line: line.purpose),
            by_day=tuple(islice(days, DAYS_REPORTED)),
            guessed_prices=tuple(sorted({line.model for line in day.lines if line.guessed_price})),
        )
