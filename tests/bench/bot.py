"""The whole bot between the two stand-ins, as a test talks to it."""

import json
from contextlib import asynccontextmanager
from dataclasses import replace

from shared.standing import STANDING_KEY, Posted
from shared.streams import GUARDIAN, STREAMS
from tests.bench.claude import API_KEY, Claude
from tests.bench.loopback import serve
from tests.bench.telegram import TOKEN, Telegram
from tests.bench.waiting import until

OWNER, GUEST, STRANGER = 7001, 7002, 7003
SERVICES = ("soulstore", "egress", "cognition", "gateway")


class Bot:
    def __init__(self, deployment):
        self.deployment, self.clock = deployment, deployment.clock
        self.environment, self.soul = deployment.environment, deployment.home.soul
        self.telegram, self.claude = Telegram(self.clock), Claude(self.clock)
        self.expects_refusals = False

    async def start(self, **settings):
        self.environment |= settings
        await self.deployment.start(*SERVICES)

    async def start_guarded(self, **settings):
        """With guardian too, and quick pulses. The owner has written, so can be told things."""
        self.deployment.patience = replace(self.deployment.patience, pulse_every=0.6)
        self.environment |= settings
        await self.deployment.start("soulstore", "guardian", *SERVICES[1:], "sandbox", "evolver")
        await self.ask("/start")

    async def heartbeats(self, count=1):
        """Move time on by that many heartbeats, each recorded before the next."""
        for _ in range(count):
            before = self.last_heartbeat()
            self.clock.advance(self.deployment.settings().heartbeat_seconds)
            await until(lambda before=before: self.last_heartbeat() != before, what="a heartbeat")

    async def pulses(self):
        """Wait until guardian has heard from everyone since now."""
        for _ in range(2):
            before = self.deployment.admin.get(STANDING_KEY)
            await until(lambda before=before: self.deployment.admin.get(STANDING_KEY) != before)

    @property
    def standing(self):
        return Posted.model_validate_json(self.deployment.admin.get(STANDING_KEY)).standing

    def last_heartbeat(self):
        logs = sorted(self.soul.glob("logs/elu-*.jsonl"))
        return logs and logs[-1].read_bytes()[-300:]

    def texts(self, user=OWNER):
        return self.telegram.texts(user)

    async def reply_to(self, act, user=OWNER):
        """Do something as `user`, and return the first message that the bot then sends them."""
        before = len(self.texts(user))
        act()
        return (await until(lambda: self.texts(user)[before:], what="a reply"))[0]

    async def ask(self, text, user=OWNER, **fields):
        return await self.reply_to(lambda: self.telegram.say(user, text, **fields), user)

    async def tap(self, label, user=OWNER):
        return await self.reply_to(lambda: self.telegram.tap(user, label), user)

    async def hears(self, words, user=OWNER):
        """Wait for a message that holds `words`."""
        return await until(
            lambda: next((t for t in self.texts(user) if words in t), None), what=words
        )

    async def model_is_writing(self, calls=1):
        await until(lambda: sum(request.held for request in self.claude.answers) >= calls)

    async def sits_out_the_flood(self, chat=OWNER):
        """A 429 that is still on its way when the clock jumps would count from after the jump."""
        end = self.telegram.flooded_until[str(chat)]
        await until(lambda: self.clock.wakes_someone_at(end), what="gateway to wait")

    async def idle(self):
        """Wait until Telegram has nothing unconfirmed and no stream holds anything."""

        def drained():
            streams = self.deployment.admin.pipeline()
            for stream in (each for each in STREAMS if each.consumer is not GUARDIAN):
                streams.xlen(stream.name)
            return not self.telegram.pending and not any(streams.execute())

        await until(drained, what="empty streams")

    @property
    def prompt(self):
        """Every string in the latest request for an answer."""
        return self.claude.answers[-1].text

    def records(self):
        logs = sorted((self.soul / "conversations").glob("*.jsonl"))
        return [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]

    def health(self, instance):
        return self.deployment.home.health(instance).read_text().strip()


@asynccontextmanager
async def stand_ins(deployment):
    """A bot that is not started yet, with an owner and one guest."""
    bot = Bot(deployment)
    async with serve(bot.telegram.app) as telegram, serve(bot.claude.app) as claude:
        bot.environment |= {
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "TELEGRAM_API_URL": telegram,
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": claude,
            "METABOT_OWNER_ID": str(OWNER),
            "METABOT_ALLOWED_USERS": str(GUEST),
        }
        try:
            yield bot
        finally:
            await deployment.close()
