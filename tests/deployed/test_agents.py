"""The shipped pipeline on real processes."""

import asyncio

import pytest

from tests.bench.agents import agent_in, shipped
from tests.bench.claude import Say
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.local_bot import PATIENCE
from tests.deployed.test_guardian import hears
from tests.deployed.test_up import is_calling_egress

pytestmark = [pytest.mark.soak, pytest.mark.timeout(300)]


async def test_the_pipeline_outlives_a_killed_worker_and_posts_once(bot):
    channel = bot.telegram.channel("@herons")
    bot.environment["METABOT_CHANNEL"], bot.claude.always = "@herons", shipped
    await bot.start("--workers", "2")
    await bot.ask("/research why herons stand on one leg")
    await hears(bot, "Task 1, by researcher")

    bot.claude.script(Say("<result>A draft.</result><next>pm</next>"))
    bot.claude.script(Say("This review never ends.", hold=asyncio.Event()))
    bot.telegram.tap(OWNER, "Hand to writer")
    await bot.until_held()
    workers = [bot.worker(f"cognition-{number}") for number in (1, 2)]
    victims = [worker for worker in workers if is_calling_egress(worker)]
    assert victims
    for worker in victims:
        worker.kill()

    await hears(bot, "Post this to your Telegram channel?")
    steps = " ".join(map(agent_in, bot.claude.answers))
    assert steps == "researcher writer pm pm writer pm secretary channel-op"
    assert not bot.telegram.texts(channel)
    offer, action = bot.telegram.buttons(OWNER)["Post to the channel"]
    bot.telegram.press(OWNER, offer, action)
    await hears(bot, "Published: the channel @herons")

    await bot.kill()
    await bot.start()
    bot.telegram.press(OWNER, offer, action)
    await hears(bot, "published already")
    bot.telegram.tap(OWNER, "Publish to the blog")
    await until(lambda: list(bot.home.blog.glob("*.md")), PATIENCE)
    assert bot.telegram.texts(channel) == ["Herons keep one leg warm."]
