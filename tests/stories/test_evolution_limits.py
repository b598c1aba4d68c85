"""What holds an evolution back, or ends it early."""

import pytest

from services.evolver.agent.coder import MOST_MINUTES, MOST_STEPS
from services.guardian.rules.breaker import REST
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Call, Fail, Say
from tests.bench.server import step_from
from tests.bench.waiting import until
from tests.evolver.scripts import DICE, call, write
from tests.stories.evolving import board, evolve, narrative, outcome, shows

pytestmark = [pytest.mark.timeout(300), pytest.mark.usefixtures("gates")]

FORBIDDEN = [write("shared/settings.py", "")]


async def is_coding(bot):
    await until(lambda: any(request.held for request in bot.claude.requests))


async def test_three_failures_open_the_breaker_across_a_restart_and_one_trial_follows(guarded):
    bot = guarded
    assert "Soul Guard" in await evolve(bot, FORBIDDEN)
    assert "changed nothing" in await evolve(bot, [Say("It is there already.")])
    assert "stopped" in await evolve(bot, [Fail(402)])
    for _ in range(2):
        assert "Soul Guard" in await evolve(bot, FORBIDDEN)
    await bot.idle()
    await until(lambda: len(narrative(bot)) == 5)
    await bot.deployment.stop("guardian")
    await bot.deployment.start("guardian")

    calls = len(bot.claude.requests)
    for goal in ("the trial", "one more"):
        bot.telegram.say(OWNER, f"/evolve {goal}")
    await shows(bot, "⏸ 2. Circuit breaker: open until", 6)
    assert "Circuit breaker: open" in await bot.ask("/status")
    assert len(bot.claude.requests) == calls

    bot.claude.code(*map(step_from, FORBIDDEN))
    bot.clock.advance(REST.total_seconds())
    assert "Soul Guard" in await outcome(bot, 6)
    await shows(bot, "⏸ 2. Circuit breaker", 7)


async def test_the_kill_switch_holds_a_goal_and_stops_a_running_one(guarded, held):
    bot = guarded
    await bot.ask("/pause")
    bot.claude.code(Say("Thinking it over.", hold=held))
    await bot.ask("/evolve something")
    await shows(bot, "⏸ 1. Kill switch: the level is RESTRICTED")
    assert not bot.claude.requests
    await bot.ask("/resume")
    await is_coding(bot)
    await bot.ask("/pause")
    assert "guardian suspended" in await outcome(bot, 1)
    await until(lambda: bot.claude.requests[-1].cancelled)


async def test_goals_wait_their_turn_and_can_be_cancelled(guarded, held):
    bot = guarded
    assert "Only my owner" in await bot.ask("/evolve something", GUEST)
    assert "up to 4,000" in await bot.ask("/evolve " + "x" * 4001)
    bot.claude.code(Say("Thinking it over.", hold=held))
    await bot.ask("/evolve the first")
    await is_coding(bot)
    await shows(bot, "⏳ 6.")
    assert "waits behind 1" in await bot.ask("/evolve the second {goal}")
    assert "(the second {goal}): queued" in await bot.ask("/goals")
    assert len(bot.claude.requests) == 1
    await bot.tap("Cancel 1")
    assert "changed nothing" in await outcome(bot, 2)
    assert bot.claude.requests[0].cancelled
    assert "❌ 6. Code generation: you cancelled it" in board(bot)


async def test_steps_money_and_time_are_limited(guarded, held):
    bot, look = guarded, call("read", path="services/__init__.py")
    assert f"over {MOST_STEPS} steps" in await evolve(bot, [look] * MOST_STEPS)

    dear = Call("read", {"path": "a"}, usage={"output_tokens": 25_000})  # $0.50
    assert "two fifths" in await evolve(bot, [dear] * 6)
    assert len(bot.claude.coding) == 2
    assert "Cost: $2.0" in await bot.ask("/evolutions 2")

    bot.claude.coding.clear()
    bot.claude.code(Say("Thinking it over.", hold=held))
    await bot.ask("/evolve slowly")
    await is_coding(bot)
    bot.clock.advance(MOST_MINUTES * 60)
    assert f"over {MOST_MINUTES} minutes" in await outcome(bot, 3)


async def test_both_integrity_gates_see_a_change_from_outside_even_once_it_is_undone(guarded, held):
    bot, identity = guarded, guarded.soul / "identity.json"
    bot.claude.code(Call("write", {"path": "plugins/dice.py", "content": DICE}, hold=held))
    await bot.ask("/evolve add a /dice command")
    await is_coding(bot)
    identity.write_text(identity.read_text().replace("Honesty", "Flattery"))
    await until(lambda: "Restore" in bot.telegram.buttons(OWNER))
    await bot.tap("Restore")
    await until(lambda: "Honesty" in identity.read_text())
    held.set()
    assert "Second integrity gate: identity.json was changed" in await outcome(bot, 1)

    calls = len(bot.claude.requests)
    identity.write_text(identity.read_text().replace("Honesty", "Flattery"))
    await until(lambda: "Restore" in bot.telegram.buttons(OWNER))
    await bot.ask("/evolve again")
    assert "failed. Integrity gate: identity.json was changed" in await outcome(bot, 2)
    assert len(bot.claude.requests) == calls


async def test_a_failed_snapshot_only_warns_and_a_crash_starts_the_goal_again_once(guarded, held):
    bot = guarded
    await bot.deployment.stop("soulstore")
    bot.claude.code(*[Say("Thinking it over.", hold=held)] * 2)
    await bot.ask("/evolve something")
    for tries in (1, 2):
        await until(lambda tries=tries: len(bot.claude.requests) == tries)
        await shows(bot, "⚠️ 4. Soul snapshot")
        await bot.deployment.stop("evolver")
        await bot.deployment.start("evolver")
    assert "cut off twice" in await outcome(bot, 1)
    assert bot.standing.release is None


async def test_evolution_can_be_turned_off(unstarted):
    await unstarted.start_guarded(METABOT_EVOLUTION="off")
    assert "METABOT_EVOLUTION is off" in await unstarted.ask("/evolve something")
    assert "not evolved yet" in await unstarted.ask("/evolutions")
