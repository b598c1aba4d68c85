"""A wiped Redis and floods, with real processes. `-s` prints what the floods cost."""

import asyncio
import json
import re
import shutil
import signal
import time
from contextlib import asynccontextmanager, suppress

import psutil
import pytest
from redis import Redis

from services.guardian.rules.kill_switch import RESTRICTED_MB
from shared.tasks import side_task
from tests.bench.agents import shipped
from tests.bench.claude import Call, Say
from tests.bench.floods import FLOODS, GUEST, MB
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.local_bot import PATIENCE, local_bot

pytestmark = pytest.mark.soak

STRANGER = 2003


@pytest.fixture
async def bot(tmp_path):
    async with local_bot(tmp_path) as bot:
        yield bot


async def hears(bot, words, chat=OWNER):
    await until(lambda: any(words in t for t in bot.telegram.texts(chat)), PATIENCE, what=words)


def told(bot):
    """Without guardian's word on a slow restart, or the count of exchanges that it raises."""
    texts = (text.partition("I can also recall")[0] for text in bot.telegram.texts(OWNER))
    return [text for text in texts if not text.startswith(("No steady word", "Reporting again"))]


async def shown(bot, command):
    earlier = len(told(bot))
    bot.telegram.say(OWNER, command)
    return (await until(lambda: told(bot)[earlier:], 2 * PATIENCE))[0]


def as_admin(bot):
    """No service may measure or wipe Redis, so its configuration gets one more user."""
    link = bot.children()["redis"].net_connections()[0]
    return Redis("127.0.0.1", link.laddr.port, username="admin", password="admin")


async def add_admin(bot):
    with (bot.home.redis / "redis.conf").open("a") as config:
        config.write("user admin on >admin ~* &* +@all\n")
    await restart_redis(bot)
    await until(lambda: "redis" in bot.children())
    await bot.ask("/start")


async def restart_redis(bot):
    (redis := bot.children()["redis"]).kill()
    await until(lambda: not redis.is_running())


async def flush(bot):
    with as_admin(bot) as admin:
        admin.flushall()


async def empty_its_data(bot):
    bot.children()["redis"].suspend()
    shutil.rmtree(bot.home.redis / "appendonlydir")
    await restart_redis(bot)


async def empty_its_folder(bot):
    bot.process.send_signal(signal.SIGTERM)
    await bot.process.wait()
    shutil.rmtree(bot.home.redis)
    await bot.start()


@pytest.mark.timeout(600)
async def test_a_wiped_redis_loses_and_repeats_nothing(bot):
    del bot.environment["METABOT_OWNER_ID"]
    bot.environment |= {"METABOT_INNER_LIFE": "on", "METABOT_QUIET_HOURS": "0-0"}
    telegram, claude = bot.telegram, bot.claude
    claude.always = shipped
    await bot.start()
    code = (await until(lambda: re.search(r"pair_now.* code=(\S+)", bot.log)))[1]
    await bot.ask(f"/start {code}")
    await hears(bot, "introduce myself")
    await add_admin(bot)
    group = telegram.group()
    telegram.say(OWNER, "/allow", chat=group)
    await bot.ask(f"/allow {GUEST}")
    await bot.ask("/remember I keep bees")
    await bot.ask("/research herons")
    await hears(bot, "Task 1, by researcher")
    for text, minutes in (("Soon", 1), ("Later", 600)):
        wish = {"action": "set", "text": text, "in_minutes": minutes}
        claude.script(Call("reminders", wish), Say(f"{text} it is."))
        await bot.ask("? Remind me")
        await hears(bot, f"{text} it is.")
    await until(lambda: "Reminder: Soon" in telegram.texts(OWNER), 2 * PATIENCE)
    views = ("/allow", "/memory", "/reminders", "/cost", "/tasks")
    before = [await shown(bot, view) for view in views]

    for wipe in (flush, empty_its_data, empty_its_folder):
        earlier, began = len(told(bot)), time.monotonic()
        await wipe(bot)
        telegram.say(STRANGER, f"/start {code}")
        await shown(bot, views[0])
        print(f"{wipe.__name__}: answered after {time.monotonic() - began:.0f} s")
        await until(bot.is_healthy, PATIENCE)
        for view in views[1:]:
            await shown(bot, view)
        assert "Level: NORMAL" in await shown(bot, "/status")
        assert told(bot)[earlier:-1] == before
    assert await bot.ask("? Still there", GUEST) == "echo: Still there"
    assert all("private" in text for text in telegram.texts(STRANGER))
    assert bot.log.count("pair_now") == 1
    assert (await bot.metabot("soul", "verify")).status == 0


def on_disk(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@asynccontextmanager
async def measured(bot, what):
    """The owner keeps asking until the flood has been fetched, and for a while longer."""
    peaks = {"rss": 0, "redis": 0}
    soul, delays = on_disk(bot.home.soul), []

    async def weigh():
        with as_admin(bot) as admin:
            while True:
                for each in psutil.Process(bot.process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        peaks["rss"] = max(peaks["rss"], each.memory_info().rss / MB)
                memory = await asyncio.to_thread(admin.info, "memory")
                peaks["redis"] = max(peaks["redis"], memory["used_memory"] / MB)
                await asyncio.sleep(0.2)

    async with side_task(weigh()):
        yield
        for number in range(10):
            began, answer = time.monotonic(), f"echo: {what} {number}"
            bot.telegram.say(OWNER, f"? {what} {number}")
            await hears(bot, answer)
            delays.append(time.monotonic() - began)
            await asyncio.sleep(0.5)
    growth = (on_disk(bot.home.soul) - soul) / MB
    figures = peaks | {"soul": growth, "first": delays[0], "later": max(delays[1:])}
    print(what, json.dumps({name: round(value, 1) for name, value in figures.items()}))
    assert peaks["rss"] < RESTRICTED_MB
    assert peaks["redis"] < 128
    assert growth < 16
    assert "Level: NORMAL" in await bot.ask("/status")


@pytest.mark.timeout(300)
@pytest.mark.parametrize("flood", FLOODS)
async def test_a_flood_leaves_the_owner_served(bot, flood):
    bot.environment["METABOT_ALLOWED_USERS"] = str(GUEST)
    bot.claude.always = lambda r: Say("At last.", delay=5) if "slowly" in r.last_user_text else None
    await bot.start()
    await add_admin(bot)
    group = bot.telegram.group(forum=True)
    bot.telegram.say(OWNER, "/allow", chat=group)
    await until(lambda: bot.telegram.texts(group))
    async with measured(bot, flood):
        FLOODS[flood](bot.telegram, group)
