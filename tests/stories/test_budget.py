from tests.bench.bot import GUEST
from tests.bench.claude import Say

QUESTION = "Why is ice slippery?"
ECHO = f"echo: {QUESTION}"


def costing(usd):
    return Say("Dear.", usage={"output_tokens": int(usd * 100_000)})


async def test_the_owner_is_warned_then_one_tap_answers_all_that_waited(bot):
    await bot.ask("/budget 1")
    bot.claude.script(costing(0.85), costing(0.15))
    await bot.ask(QUESTION)
    await bot.hears("/budget")
    await bot.idle()
    await bot.ask(QUESTION)
    assert "budget is spent" in await bot.ask(QUESTION)
    assert "budget is spent" in await bot.ask(QUESTION, GUEST)
    assert bot.telegram.buttons(GUEST) == {}
    report = await bot.ask("/cost")
    assert "of $1.00" in report
    assert "claude-sonnet-5-6: $1.0" in report
    assert "chat: $1.0" in report

    await bot.tap("Raise today's cap to $3")
    await bot.hears(ECHO)
    await bot.hears(ECHO, GUEST)
    assert sum("budget is spent" in text for text in bot.texts()) == 1

    bot.clock.advance(24 * 3600)
    assert "cap is $1.00" in await bot.ask("/budget")


async def test_the_raise_reaches_past_what_is_already_spent(bot):
    bot.claude.script(costing(1.6), costing(1.6))
    for text in (QUESTION, QUESTION, "/budget 1"):
        await bot.ask(text)
    await bot.idle()
    await bot.ask(QUESTION)
    await bot.hears("budget is spent")
    await bot.tap("Raise")
    await bot.hears(ECHO)


async def test_budget_lasts_and_a_higher_one_answers_what_waited(bot):
    assert "number of dollars" in await bot.ask("/budget lots")
    await bot.ask("/budget 0")
    await bot.deployment.restart()
    assert "budget is spent" in await bot.ask(QUESTION)
    await bot.ask("/budget $2,50")
    await bot.hears(ECHO)
    assert "$2.50" in await bot.ask("/budget")
