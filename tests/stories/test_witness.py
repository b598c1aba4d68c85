import asyncio
import os
import shutil

import pytest

from services.guardian.witness import Inspector
from shared.messages.base import OWNER, Chat, Exchange, Person, Said
from shared.messages.memory import Remember
from shared.messages.soul import RecordExchange, SetBudget
from shared.standing import Level, State
from shared.streams import GATEWAY, SOUL_COMMANDS


@pytest.fixture
def bot(guarded):
    return guarded


def tamper(bot):
    identity = bot.soul / "identity.json"
    identity.write_text(identity.read_text().replace("Honesty", "Flattery"))


@pytest.mark.parametrize("occasion", ["start", "heartbeat", "waking"])
async def test_guardian_names_a_tampered_file_without_soulstores_help(bot, occasion):
    if occasion == "waking":
        await bot.pulses()
        await bot.heartbeats(7)
        assert bot.standing.state is State.RESTING
        await bot.idle()
    await bot.deployment.stop("soulstore")
    tamper(bot)
    if occasion == "start":
        await bot.deployment.stop("guardian")
        await bot.deployment.start("guardian")
    elif occasion == "heartbeat":
        bot.clock.advance(300)
    else:
        await bot.ask("/start")
    await bot.hears("identity.json was changed")
    bot.clock.advance(300)
    await bot.pulses()
    assert sum("identity.json was changed" in text for text in bot.texts()) == 1


async def test_a_soul_put_back_whole_with_its_ledger_is_noticed(bot, tmp_path):
    shutil.copytree(bot.soul, tmp_path / "earlier")
    await bot.ask("/name Ember")
    await bot.heartbeats()
    await bot.deployment.stop("soulstore", "guardian")
    shutil.rmtree(bot.soul)
    shutil.copytree(tmp_path / "earlier", bot.soul)
    await bot.deployment.start("soulstore", "guardian")
    await bot.hears("the ledger no longer follows on")
    await bot.heartbeats()
    assert "its ledger was rewritten" in await bot.ask("/status")
    await bot.ask("/resume")
    assert "Soul: intact" in await bot.ask("/status")


async def test_a_soul_folder_that_is_gone_is_told(bot):
    await bot.heartbeats()
    await bot.deployment.stop("soulstore")
    shutil.rmtree(bot.soul)
    bot.clock.advance(300)
    await bot.hears("its folder is gone")


async def test_a_file_with_a_name_that_is_no_text_is_named_too(bot):
    (bot.soul / os.fsdecode(b"caf\xe9.md")).write_text("planted")
    await bot.heartbeats()
    await bot.hears("caf\\xe9.md was added")


@pytest.mark.parametrize(
    "writes", [300, pytest.param(10_000, marks=[pytest.mark.soak, pytest.mark.timeout(1800)])]
)
async def test_legitimate_writes_under_constant_checking_raise_nothing(bot, writes):
    bus, checks = (await bot.deployment.connect(GATEWAY)).bus, 0
    inspector, seen = Inspector(bot.soul), None
    for number in range(writes):
        exchange = Exchange(
            id=f"r{number}",
            at=bot.clock.now(),
            person=Person(id=OWNER),
            chat=Chat(id=1),
            said=(Said(id=number, text=f"note {number}"),),
            reply="noted",
        )
        kinds = {
            0: SetBudget(usd=number + 1),
            1: Remember(id="r", scope=OWNER, text=str(number), replaces=None),
        }
        await bus.publish(
            SOUL_COMMANDS, kinds.get(number % 10) or RecordExchange(exchange=exchange)
        )
        if number % 50 == 0:
            bot.clock.advance(300)
        while bot.deployment.admin.xlen(SOUL_COMMANDS.name) > 10:
            seen, mismatches = await asyncio.to_thread(inspector.inspect, seen)
            assert mismatches == []
            checks += 1
    await bot.idle()
    await bot.heartbeats()
    print(f"{checks} checks")
    assert checks
    assert inspector.inspect(seen)[0].seq > writes
    assert len(bot.texts()) == 1
    assert bot.standing.level is Level.NORMAL
