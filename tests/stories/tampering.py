"""What the integrity stories do to a running bot's soul."""

import asyncio

from services.soulstore.integrity.verify import verify
from tests.bench.souls import open_soul
from tests.bench.waiting import until


def swap(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


async def soon(bot, condition):
    """Hurry the watch along until `condition` holds."""
    return await until(lambda: condition() or bot.clock.advance(1))


async def alert(bot, words, number=1):
    """The `number`th message that holds `words`."""
    found = await soon(bot, lambda: [text for text in bot.texts() if words in text][number - 1 :])
    return found[0]


async def with_soul(bot, work):
    """As the command line does it, beside the running bot."""

    def under_lock():
        with open_soul(bot.soul, bot.clock) as soul:
            return work(soul)

    return await asyncio.to_thread(under_lock)


async def problems(bot):
    return (await with_soul(bot, verify)).problems


async def next_prompt(bot):
    before = len(bot.claude.answers)
    await bot.ask("? Who are you?")
    await until(lambda: len(bot.claude.answers) > before)
    return bot.prompt


def kept_aside(bot, name):
    return [path.read_text() for path in sorted(bot.soul.glob(f"set-aside/*/{name}"))]
