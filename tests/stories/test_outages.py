"""An hour without Telegram or the model, with work falling due meanwhile."""

from collections import Counter
from datetime import timedelta
from itertools import pairwise
from statistics import median

import pytest

from tests.bench.agents import shipped
from tests.bench.bot import GUEST, OWNER, SERVICES
from tests.bench.claude import Fail, Say
from tests.bench.waiting import until
from tests.stories.test_reminders import NEWS, go_to, set_routine, use_tool, utc


@pytest.fixture
async def bot(unstarted):
    bot = unstarted
    bot.clock.set(utc(12, 12))
    await bot.deployment.start("soulstore", "guardian", *SERVICES[1:])
    await use_tool(bot, text="Drink", at="2027-03-12T12:10", every="10 minutes")
    await use_tool(bot, text="Call Ann", at="2027-03-12T12:20")
    await set_routine(bot, at="2027-03-12T12:30")
    await bot.ask("/agents schedule researcher daily 12:15: herons")
    await bot.idle()
    return bot


async def an_hour(bot, minutes, settled):
    for passed in range(minutes, 61, minutes):
        await go_to(bot, utc(12, 12) + timedelta(minutes=passed, seconds=30))
        await until(settled)


def is_thinking(bot):
    return any(map(bot.deployment.admin.xlen, ("turns", "duties", "soul.reminders", "answers")))


def beginnings(texts):
    return Counter(text.partition("\n")[0][:24] for text in texts)


def sends_to_owner(bot, since):
    sends = (call for call in bot.telegram.calls[since:] if call.method == "sendMessage")
    return [call for call in sends if int(call.params["chat_id"]) == OWNER]


async def test_telegram_is_down_for_an_hour(bot):
    bot.claude.always = lambda r: Say("High tide.") if NEWS in r.last_user_text else shipped(r)
    told, calls = len(bot.texts()), len(bot.telegram.calls)
    bot.telegram.fail("*", 502, "Bad Gateway", times=None)
    await an_hour(bot, 10, lambda: not is_thinking(bot))
    bot.telegram.say(GUEST, "? Anyone there")
    made = Counter(call.method for call in bot.telegram.calls[calls:])
    assert made["getUpdates"] < 20
    # Retries pause by the host's clock. A busy host only makes the pauses longer.
    tries = await until(lambda: (made := sends_to_owner(bot, calls))[20:] and made)
    pauses = [later.at - earlier.at for earlier, later in pairwise(tries)]
    assert median(pauses) > bot.deployment.patience.first_pause
    bot.telegram.heal()
    bot.clock.advance(30)
    await bot.hears("echo: Anyone there", GUEST)
    await bot.hears("Task 1, by researcher")
    await bot.idle()
    backlog = beginnings(bot.texts()[told:])
    assert {"Reminder: Drink", "Reminder: Call Ann", "High tide."} < set(backlog)
    assert backlog.total() == 4
    assert "Late: this was due" in await bot.hears("Reminder: Call Ann")


@pytest.mark.parametrize("minutes", [20, pytest.param(1, marks=pytest.mark.soak)])
async def test_the_model_is_down_for_an_hour(bot, minutes):
    bot.claude.always = Fail(529, retry_after=0.01)
    told, calls = len(bot.texts()), len(bot.claude.requests)
    for user in (OWNER, GUEST):
        assert "overloaded" in await bot.ask("? Anyone there", user)
    await an_hour(bot, minutes, lambda: not is_thinking(bot))
    meanwhile = beginnings(t for t in bot.texts()[told:] if "Reminder: Drink" not in t)
    print("calls to the model:", len(bot.claude.requests) - calls, meanwhile)
    assert len(bot.claude.requests) - calls < 150
    assert meanwhile["Reminder: Call Ann"] == meanwhile["I couldn't run the routi"] == 1
    assert max(meanwhile.values()) == 1

    bot.claude.always = shipped
    await bot.heartbeats(2)
    for user in (OWNER, GUEST):
        await bot.hears("echo: Anyone there", user)
    assert len(bot.texts(GUEST)) == 2
    await bot.heartbeats(7)
    await bot.hears("Task 1, by researcher")
