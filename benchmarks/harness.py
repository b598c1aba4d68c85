"""One bot between the two stand-in servers, and the means to talk to it."""

import asyncio
import itertools
import shlex
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

from benchmarks import markers
from benchmarks.bot_process import BotProcess
from benchmarks.model import Model
from tests.bench.bot import OWNER
from tests.bench.claude import API_KEY
from tests.bench.loopback import serve
from tests.bench.redis_server import free_port
from tests.bench.telegram import TOKEN, Telegram
from tests.bench.telegram_records import Shown

Results = dict[str, Any]
LAUNCHERS = Path(__file__).parent / "bots"
GUESTS = list(range(700002, 700052))
USERS = [OWNER, *GUESTS]
QUESTION = "Why does bread go stale faster in the fridge than on the counter?"


class BotFailed(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    timeout: float = 90  # for a start, an answer or a burst of answers
    samples: int = 30
    gap: float = 1.0  # between an answer and the next question
    idle: float = 20  # to settle, and as long again to measure
    recovery: float = 30  # for answers to arrive after a restart
    turns: int = 100_000  # in the old soul


@dataclass(frozen=True)
class Question:
    user: int
    marker: str
    at: float
    screen: list[Shown]  # everything shown in its chat, still growing

    def views(self) -> list[Shown]:
        return [shown for shown in self.screen if markers.opening(self.marker) in shown.text]

    def first(self) -> float:
        """Seconds until any of the model's text was visible, drafts included."""
        return self.views()[0].at - self.at

    def final(self) -> float | None:
        """Seconds until the end of the answer stood in a real message."""
        end = markers.closing(self.marker)
        return next((s.at - self.at for s in self.screen if s.message_id and end in s.text), None)


class Harness:
    bot: BotProcess

    def __init__(self, launcher: str, settings: Settings, folder: Path) -> None:
        self._command = shlex.quote(str(LAUNCHERS / f"{launcher}.sh"))
        self.settings, self.folder = settings, folder
        self.telegram, self.model = Telegram(), Model()
        self.env: dict[str, str] = {}
        self.started = 0.0
        self._numbers = itertools.count(1)

    async def start(self) -> None:
        """Start the bot and wait until it polls for new updates."""
        calls, seen = self.telegram.calls, len(self.telegram.calls)
        self.started = time.monotonic()
        self.bot = BotProcess(self._command, self.env, self.folder / "bot.log")

        def polling() -> bool:
            polls = (call for call in calls[seen:] if call.method.lower() == "getupdates")
            return any(not str(call.params.get("offset")).startswith("-") for call in polls)

        if not await self.until(polling):
            raise BotFailed("the bot never called getUpdates")

    async def until(self, done: Callable[[], object], timeout: float | None = None) -> bool:
        """Results come from recorded times, so the polling step adds nothing to them."""
        deadline = time.monotonic() + (self.settings.timeout if timeout is None else timeout)
        while not done():
            if self.bot.failed():
                raise BotFailed("the bot exited with an error")
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.02)
        return True

    async def settle(self, quiet: float = 3.0) -> None:
        """Wait until neither server has heard anything but polls for `quiet` seconds."""
        began = time.monotonic()

        def silent() -> bool:
            calls = (c.at for c in self.telegram.calls[-50:] if c.method.lower() != "getupdates")
            last = max([began, *calls, *(request.at for request in self.model.requests[-1:])])
            return time.monotonic() - last > quiet

        await self.until(silent, 5 * quiet)

    def ask(self, user: int, text: str = QUESTION) -> Question:
        marker = markers.make(next(self._numbers))
        self.telegram.say(user, f"{text} {marker}")
        return Question(user, marker, time.monotonic(), self.telegram.shown[user])

    async def answered(self, questions: list[Question], timeout: float | None = None) -> bool:
        return await self.until(lambda: all(q.final() is not None for q in questions), timeout)

    async def turn(self, user: int = OWNER, text: str = QUESTION) -> Question:
        """Ask, wait for the whole answer, then pause as a person would."""
        question = self.ask(user, text)
        if not await self.answered([question]):
            raise BotFailed(f"no answer to {question.marker} in {self.settings.timeout:g} s")
        await asyncio.sleep(self.settings.gap)
        return question

    async def rest(self) -> None:
        """Wait until the bot uses next to no CPU, as when its first backup is done."""
        async with asyncio.timeout(self.settings.timeout):
            before = -1.0
            while (used := self.bot.cpu_seconds()) - before > 0.05:
                before = used
                await asyncio.sleep(0.5)


@asynccontextmanager
async def harness(launcher: str, settings: Settings, folder: Path) -> AsyncIterator[Harness]:
    """Fresh servers. The bot is killed on the way out."""
    rig = Harness(launcher, settings, folder)
    (folder / "data").mkdir(parents=True, exist_ok=True)
    api, prefix = rig.model.app, ""
    if launcher == "hermes":  # it takes no other address
        api, prefix = web.Application(client_max_size=32 * 2**20), "/anthropic"
        api.add_subapp(prefix, rig.model.app)
    async with serve(rig.telegram.app) as telegram_url, serve(api) as model_url:
        rig.env = {
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "TELEGRAM_API_URL": telegram_url,
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": model_url + prefix,
            "BENCH_DATA_DIR": str(folder / "data"),
            "BENCH_USERS": ",".join(map(str, USERS)),
            "BENCH_PYTHON": sys.executable,
            "BENCH_FREE_PORT": str(free_port()),
        }
        try:
            yield rig
        finally:
            if rig.started:
                rig.bot.kill()
