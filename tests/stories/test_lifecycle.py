import json
from datetime import UTC, date, datetime, timedelta

import aiohttp
import pytest

from shared.soul_format.workload import log_of
from shared.standing import Level, State
from tests.bench.bot import GUEST, OWNER
from tests.bench.redis_server import free_port
from tests.bench.waiting import until

QUESTION = "Why is ice slippery?"


@pytest.fixture
def bot(guarded):
    return guarded


def vitals(bot):
    return json.loads((bot.soul / "vitals.json").read_text())


def snapshots(bot):
    manifests = sorted(bot.soul.glob("checkpoints/*/manifest.json"))
    return [json.loads(path.read_text())["trigger"] for path in manifests]


async def test_it_rests_sleeps_takes_snapshots_and_a_message_always_wakes_it(bot):
    await bot.pulses()
    await bot.heartbeats(5)
    tired = vitals(bot)["energy_level"]
    assert tired < 1
    await bot.heartbeats(2)
    await until(lambda: snapshots(bot) == ["resting"])
    assert vitals(bot)["mood"] == "relaxed"

    await bot.ask("/name Ember")
    await until(lambda: bot.standing.state is State.NORMAL)
    bot.clock.set(datetime(2027, 3, 2, 2, tzinfo=UTC))
    await until(lambda: snapshots(bot) == ["resting", "dormant"])
    await bot.heartbeats(2)
    assert vitals(bot)["energy_level"] > tired
    assert await bot.ask(QUESTION, GUEST) == f"echo: {QUESTION}"
    await until(lambda: vitals(bot)["mood"] == "alert")
    assert bot.claude.requests == bot.claude.answers[-1:]


async def test_lasting_load_throttles_then_drains_it_and_people_are_still_answered(bot):
    gauges = bot.deployment.gauges["cognition"]
    gauges.utilization = 0.9
    states = []
    for _ in range(7):
        gauges.mb += 30
        for _ in range(40):
            bot.telegram.say(OWNER, "/start")
        await bot.idle()
        await bot.pulses()
        await bot.heartbeats()
        states.append(bot.standing.state)
        if states[-1] is State.DRAINED:
            break
    assert states[-2:] == [State.THROTTLED, State.DRAINED]
    await bot.idle()  # or guardian's word about the load could pass for the reply
    assert await bot.ask(QUESTION) == f"echo: {QUESTION}"
    assert "State: drained" in await bot.ask("/status")


async def test_a_silent_service_is_told_once_and_so_is_its_return(bot, monkeypatch):
    await bot.pulses()
    await bot.deployment.start("cognition-2")
    await bot.deployment.stop("cognition-2")  # scaling down is no silence

    async def nothing(*_, **__):
        pass

    monkeypatch.setattr(bot.deployment.runtimes["egress"].pulser, "send", nothing)
    await bot.hears("No steady word from egress.")
    assert "egress: silent" in await bot.ask("/status")
    await bot.pulses()
    monkeypatch.undo()
    await bot.hears("Reporting again: egress")
    assert sum("No steady word" in text for text in bot.texts()) == 1


async def test_without_guardian_it_answers_and_says_so_once(bot):
    bot.deployment.gauges["cognition"].mb = 900
    await bot.hears("EMERGENCY")
    await bot.ask(QUESTION)
    await bot.deployment.stop("guardian")
    await bot.hears(f"echo: {QUESTION}")
    await bot.idle()
    assert sum("Guardian is not answering" in text for text in bot.texts()) == 1
    assert "Guardian is not answering" in await bot.ask("/status")


async def test_notices_make_no_sound_in_quiet_hours(unstarted):
    bot = unstarted
    bot.clock.set(datetime(2027, 3, 1, 16, tzinfo=UTC))
    await bot.start_guarded(METABOT_QUIET_HOURS="23-7", METABOT_TIMEZONE="Asia/Taipei")
    bot.deployment.gauges["cognition"].mb = 600
    await bot.hears("RESTRICTED")
    sends = [call.params for call in bot.telegram.calls if call.method == "sendMessage"]
    assert ["disable_notification" in send for send in sends] == [False, True]


async def test_a_restart_recovers_all_of_today(bot):
    await bot.heartbeats(8)
    await bot.deployment.restart()
    await bot.pulses()
    status = await bot.ask("/status")
    for line in (
        "over 8 heartbeats",
        "Level: NORMAL",
        "Soul: intact",
        "egress: ok, 100 MB",
        "Spent",
    ):
        assert line in status
    records = json.loads((bot.deployment.home.guardian / "records.json").read_text())
    assert len(records["condition"]["baselines"]["windows"]["utilization"]) == 8


async def test_a_month_of_workload_reaches_the_owners_prompt(unstarted):
    bot, first = unstarted, date(2027, 3, 1)
    bot.clock.set(datetime(2027, 3, 1, 12, tzinfo=UTC))
    await bot.start_guarded(METABOT_HEARTBEAT_SECONDS="3600")
    loads = [0.1] * 12 + [0.3] * 7 + [0.1] * 7 + [0.45] * 4 + [0.7] * 3
    for day, load in enumerate(loads):
        bot.deployment.gauges["cognition"].utilization = load
        for _ in range(2):
            await bot.deployment.runtimes["cognition"].pulser.send([])
        await until(lambda: not bot.deployment.admin.xlen("pulse.cognition"))
        await bot.heartbeats()
        if day == 20:  # asleep through the end of this day
            await bot.deployment.stop("guardian")
            bot.clock.advance(23 * 3600)
            await bot.deployment.start("guardian")
        else:
            bot.clock.advance(23 * 3600)
        metrics = bot.soul / "metrics" / f"{first + timedelta(days=day)}.json"
        await until(metrics.exists)
        await bot.idle()

    assert json.loads(metrics.read_text())["performance"]["eluP95"] == pytest.approx(0.7, abs=0.01)
    assert not (bot.soul / log_of(first)).exists()
    assert len(list(bot.soul.glob("logs/elu-*"))) <= 31
    assert len(json.loads((bot.soul / "identity.json").read_text())["workload_history"]) == 4
    for question in (QUESTION, f"~{QUESTION}"):
        await bot.ask(question)
        assert "Yesterday was a burst day" in bot.claude.answers[-1].system
        assert "Your workload is rising" in bot.claude.answers[-1].system
    assert bot.standing.level is Level.NORMAL


async def test_vitals_sends_a_picture(bot):
    assert "no heartbeat to draw" in await bot.ask("/vitals")
    await bot.heartbeats(3)
    await bot.ask("/vitals week")
    await bot.idle()
    [photo] = [call for call in bot.telegram.calls if call.method == "sendPhoto"]
    assert not photo.error
    assert any(data.startswith(b"\x89PNG") for data in bot.telegram.files.values())
    assert bot.deployment.admin.keys("file:*") == []


async def test_prometheus_has_every_instance_the_lag_and_the_dead_letters(unstarted):
    bot, port = unstarted, free_port()
    await bot.start_guarded(METABOT_METRICS_PORT=str(port))
    await bot.deployment.start("cognition-2")
    await bot.pulses()
    await bot.deployment.stop("soulstore")
    await bot.ask("/new")
    bot.deployment.admin.xadd("dead.cognition", {"body": "x"})
    async with (
        aiohttp.ClientSession() as http,
        http.get(f"http://127.0.0.1:{port}/metrics") as page,
    ):
        lines = (await page.text()).splitlines()
    assert 'metabot_up{process="cognition-2",service="cognition"} 1.0' in lines
    assert 'metabot_queue_lag{stream="soul.commands"} 1.0' in lines
    assert 'metabot_dead_letters{service="cognition"} 1.0' in lines
    assert 'metabot_level{level="NORMAL"} 1.0' in lines


async def test_a_loop_that_stays_full_is_told_once_at_the_second_heartbeat(bot):
    bot.deployment.gauges["cognition"].utilization = 1
    await bot.heartbeats()
    await bot.pulses()
    await bot.heartbeats()
    await bot.pulses()
    await bot.heartbeats()
    await bot.hears("busy all the time")
    for _ in range(3):
        await bot.pulses()
        await bot.heartbeats()
    assert "cognition: ok, 100 MB, ELU 100%" in await bot.ask("/status")
    assert sum("busy all the time" in text for text in bot.texts()) == 1
