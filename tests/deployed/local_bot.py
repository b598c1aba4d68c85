"""`metabot up` as a real process, against stand-ins in the test's own event loop."""

import asyncio
import os
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import psutil

from metabot.config import configure
from metabot.deployments import Local
from metabot.finding import Level
from shared.home import Home
from tests.bench.claude import API_KEY, Claude
from tests.bench.loopback import serve
from tests.bench.telegram import TOKEN, Telegram
from tests.bench.waiting import until
from tests.deployed.commands import METABOT, OWNER, Operator

PATIENCE = 60  # seconds; several bots may be starting on two cores


class LocalBot(Operator):
    def __init__(self, folder, telegram, claude, settings):
        self.home, self.telegram, self.claude = Home(folder / "home"), telegram, claude
        super().__init__(folder, {"METABOT_HOME": str(self.home.root)} | settings)
        self.process = None
        self._log = folder / "up.log"

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    async def start(self, *arguments):
        """Return once every service is healthy."""
        with self._log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(*METABOT, "up", *arguments),
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        await until(self.is_healthy, PATIENCE)

    def is_healthy(self):
        assert self.process.returncode is None, self.log
        levels = {finding.level for finding in Local(configure(self.environment)).health()}
        return levels == {Level.GOOD} and len(self.children()) > 1

    def children(self):
        """Live processes by instance name, and `redis`."""
        found = {}
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                program, *rest = " ".join(child.cmdline()).split() or [""]
                if program == "metabot" or "redis" in program:
                    found[rest[0] if program == "metabot" else "redis"] = child
        return found

    def holders(self, secret):
        """The processes that have it anywhere in their memory."""
        processes = self.children() | {"up": psutil.Process(self.process.pid)}
        return {name for name, process in processes.items() if _holds(process, secret.encode())}

    def worker(self, instance):
        return worker_of(self.children()[instance].pid)

    async def ask(self, text, user=OWNER):
        """Say something in Telegram, and return the bot's next message."""
        before = len(self.telegram.texts(user))
        self.telegram.say(user, text)
        return (await until(lambda: self.telegram.texts(user)[before:], PATIENCE))[0]

    async def until_held(self):
        await until(lambda: any(request.held for request in self.claude.requests), PATIENCE)

    async def kill(self):
        """SIGKILL for the parent alone, which must take every child with it."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.kill()
        await self.process.wait()
        await until(lambda: all(map(has_ended, children)))


def _holds(process, secret):
    with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:  # noqa: PTH123
        for region in process.memory_maps(grouped=False):
            start, end = (int(each, 16) for each in region.addr.split("-"))
            with suppress(OSError):  # unmapped meanwhile
                if "w" in region.perms and secret in os.pread(memory.fileno(), end - start, start):
                    return True
    return False


def worker_of(launcher):
    children = psutil.Process(launcher).children()
    return next(each for each in children if "services.cognition" in each.cmdline())


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@asynccontextmanager
async def local_bot(folder):
    """A bot with a token, a key and an owner, not yet started."""
    telegram, claude = Telegram(), Claude()
    async with AsyncExitStack() as stack:
        settings = {
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "TELEGRAM_API_URL": await stack.enter_async_context(serve(telegram.app)),
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": await stack.enter_async_context(serve(claude.app)),
            "METABOT_INNER_LIFE": "off",
            "METABOT_OWNER_ID": str(OWNER),
        }
        bot = LocalBot(folder, telegram, claude, settings)
        try:
            yield bot
        finally:
            if bot.process and bot.process.returncode is None:
                await bot.kill()
            print(bot.log)  # pytest shows it if the test failed
