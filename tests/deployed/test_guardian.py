"""Faults in real processes, as the owner sees them."""

import json
import signal
from pathlib import Path

import pytest

from tests.bench.waiting import until
from tests.deployed.commands import CHECKOUT, OWNER
from tests.deployed.local_bot import PATIENCE

pytestmark = pytest.mark.timeout(240)


@pytest.fixture
async def bot(bot):
    faults = Path(__file__).parent / "faults"
    bot.environment |= {"PYTHONPATH": f"{faults}:{CHECKOUT}", "METABOT_HEARTBEAT_SECONDS": "3"}
    await bot.start()
    await bot.ask("/start")
    return bot


async def hears(bot, words):
    texts = bot.telegram.texts
    return await until(lambda: next((t for t in texts(OWNER) if words in t), None), PATIENCE, words)


async def test_a_leak_is_an_emergency_that_restart_cures(bot):
    before = {name: child.pid for name, child in bot.children().items()}
    bot.worker("cognition-1").send_signal(signal.SIGUSR1)
    assert "cognition-1 uses" in await hears(bot, "→ EMERGENCY")
    assert "I'll answer afterwards" in await bot.ask("Are you there?")
    await bot.ask("/restart")
    await hears(bot, "EMERGENCY → RESTRICTED")
    await hears(bot, "echo: Are you there?")
    await hears(bot, "RESTRICTED → NORMAL")
    assert [name for name, child in bot.children().items() if child.pid == before[name]] == [
        "redis"
    ]


@pytest.mark.soak
async def test_a_blocked_loop_is_silent_then_shows_as_utilisation(bot):
    bot.worker("cognition-1").send_signal(signal.SIGUSR2)
    await hears(bot, "No steady word from cognition-1")
    await hears(bot, "Reporting again: cognition")

    def busiest():
        logs = bot.home.soul.glob("logs/*")
        return max(
            json.loads(line)["utilization"]
            for log in logs
            for line in log.read_bytes().splitlines()
        )

    await until(lambda: busiest() > 0.7)
    assert await bot.ask("Are you there?") == "echo: Are you there?"
    assert sum("No steady word" in text for text in bot.telegram.texts(OWNER)) == 1
