from dataclasses import replace
from datetime import timedelta

import aiohttp
import pytest

from shared.messages.base import OWNER as THE_OWNER
from shared.messages.base import Chat, Person
from shared.messages.schedule import Once, SetJob, Task
from shared.standing import Level
from shared.streams import SOUL_JOBS, SOULSTORE
from shared.tickets import Ticket, ticket_key
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Fail, Say
from tests.bench.waiting import until

QUESTION = "Why is ice slippery?"
ECHO = f"echo: {QUESTION}"


@pytest.fixture
def bot(guarded):
    return guarded


async def call_model(bot, ticket):
    """As a worker would. Returns the status and the body."""
    body = {
        "model": "claude-haiku-5-5",
        "max_tokens": 9,
        "messages": [{"role": "user", "content": "hi"}],
    }
    headers = {"authorization": f"Bearer {ticket}", "anthropic-version": "2026-10-21"}
    url = f"{bot.environment['METABOT_EGRESS_URL']}/v1/messages"
    async with (
        aiohttp.ClientSession() as http,
        http.post(url, json=body, headers=headers) as answer,
    ):
        return answer.status, await answer.text()


async def set_task(bot, name):
    task = Task(purpose="errand", person=Person(id=THE_OWNER), chat=Chat(id=OWNER))
    bus = (await bot.deployment.connect(SOULSTORE)).bus
    await bus.publish(SOUL_JOBS, SetJob(name=name, when=Once(at=bot.clock.now()), task=task))
    await until(lambda: not bot.deployment.admin.xlen(SOUL_JOBS.name))


def open_tickets(bot):
    return [key.decode().partition(":")[2] for key in bot.deployment.admin.keys("ticket:*")]


async def test_memory_restricts_then_halts_and_each_level_falls_as_specified(bot):
    worker = bot.deployment.gauges["cognition"]
    worker.mb = 600
    assert "cognition uses 600 MB" in await bot.hears("NORMAL → RESTRICTED")
    assert await bot.ask(QUESTION) == ECHO
    assert "RESTRICTED" in await bot.ask("/resume")

    worker.mb = 800
    assert "cognition uses 800 MB" in await bot.hears("RESTRICTED → EMERGENCY")
    for command in ("/cost", "/resume", "/new", "/help"):
        assert "I am in EMERGENCY" in await bot.ask(command)
    assert "Level: EMERGENCY" in await bot.ask("/status")
    for text in ("Are you there?", "Are you all right?"):
        bot.telegram.say(GUEST, text)
    await bot.idle()
    assert bot.texts(GUEST) == ["I have to stand still for now. I'll answer afterwards."]
    assert len(bot.claude.requests) == 1

    await bot.deployment.restart()
    worker.mb = 100
    await bot.pulses()
    await bot.heartbeats(2)
    assert bot.standing.level is Level.EMERGENCY
    await bot.heartbeats()
    await bot.hears("EMERGENCY → RESTRICTED: 3 clean heartbeats")
    await bot.hears("echo: Are you there?\n\nAre you all right?", GUEST)
    await bot.heartbeats(5)
    assert bot.standing.level is Level.RESTRICTED
    await bot.heartbeats()
    await bot.hears("RESTRICTED → NORMAL: 6 clean heartbeats")


async def test_in_an_emergency_egress_refuses_even_an_open_ticket(bot):
    deadline = bot.clock.now() + timedelta(hours=1)
    ticket = Ticket(
        id="t",
        person=Person(id=THE_OWNER),
        chat=Chat(id=1),
        purpose="chat",
        cap_usd=1,
        deadline=deadline,
    )
    bot.deployment.admin.set(ticket_key("t"), ticket.model_dump_json())
    assert (await call_model(bot, "t"))[0] == 200
    bot.deployment.gauges["soulstore"].mb = 900
    await bot.hears("EMERGENCY")
    assert "metabot_halted" in (await call_model(bot, "t"))[1]


async def test_a_pause_suspends_open_background_tickets_and_opens_no_new_ones(bot):
    await set_task(bot, "first")
    [ticket] = await until(lambda: bot.clock.advance(5) or open_tickets(bot))
    assert (await call_model(bot, ticket))[0] == 200

    assert "RESTRICTED: you paused me" in await bot.ask("/pause")
    assert (await call_model(bot, ticket))[0] == 403
    await set_task(bot, "second")
    await bot.deployment.restart()
    await bot.heartbeats(7)
    assert open_tickets(bot) == [ticket]
    assert await bot.ask(QUESTION) == ECHO

    assert "NORMAL" in await bot.ask("/resume")
    assert (await call_model(bot, ticket))[0] == 200
    await until(lambda: bot.clock.advance(5) or len(open_tickets(bot)) == 2)


async def test_an_outage_restricts_within_two_heartbeats_and_one_bad_turn_does_not(bot):
    began = bot.clock.now()
    bot.claude.always = Fail(529)
    await bot.ask(QUESTION)
    await bot.pulses()
    assert bot.standing.level is Level.NORMAL
    for wait in (30, 60, 120, 240):
        calls = len(bot.claude.requests)
        bot.clock.advance(wait)
        await until(lambda calls=calls: len(bot.claude.requests) == calls + 5)
        await bot.idle()
    assert "the model overloaded or out of reach ×5" in await bot.hears("NORMAL → RESTRICTED")
    assert bot.clock.now() - began < timedelta(minutes=10)

    bot.claude.always = None
    await bot.heartbeats(7)
    await bot.hears("RESTRICTED → NORMAL")
    await bot.hears(ECHO)


async def test_anomalies_and_mismatches_feed_the_one_window(bot):
    await bot.pulses()
    await bot.heartbeats(6)
    bot.deployment.gauges["cognition"].utilization = 1
    bot.deployment.gauges["cognition"].mb = 400
    for name in ("one.md", "two.md", "three.md"):
        (bot.soul / name).write_text("planted")
    for _ in range(3):
        await bot.pulses()
    await bot.heartbeats()
    cause = await bot.hears("NORMAL → RESTRICTED")
    for part in ("mismatch in the soul ×3", "overworked event loop ×1", "memory growth ×1"):
        assert part in cause


async def test_restart_drains_then_restarts_every_service_once(bot, held):
    bot.deployment.patience = replace(bot.deployment.patience, drain=20)
    await bot.deployment.restart()
    starts = bot.deployment.starts.copy()
    bot.claude.script(Say("a slow whole answer", hold=held))
    bot.telegram.say(GUEST, QUESTION)
    await bot.model_is_writing()
    assert "Restarting" in await bot.ask("/restart")
    bot.telegram.repeat_last_update()
    bot.telegram.say(OWNER, QUESTION)
    await bot.pulses()
    assert bot.deployment.starts == starts
    held.set()
    await bot.hears("Restarted.")
    await bot.hears(ECHO)
    await bot.pulses()
    assert set((bot.deployment.starts - starts).items()) == {(name, 1) for name in starts}
    assert bot.texts(GUEST) == ["a slow whole answer"]
    assert len(bot.claude.answers) == 2


async def test_shutdown_snapshots_and_parks_everything_until_restart(bot):
    await bot.ask("/shutdown")
    await bot.hears("Shut down, with a snapshot")
    assert len(list((bot.soul / "checkpoints").iterdir())) == 1
    await bot.deployment.restart()
    assert "shut down until /restart" in await bot.ask(QUESTION)
    assert "shut down until /restart" in await bot.ask("/cost")
    bot.clock.advance(3600)
    await bot.pulses()
    assert bot.claude.requests == list(bot.soul.glob("logs/*")) == []
    await bot.ask("/restart")
    await bot.hears(ECHO)


async def test_guests_have_no_hand_on_the_switch(bot):
    for command in ("/pause", "/restart", "/shutdown", "/status", "/vitals"):
        assert await bot.ask(command, GUEST) == "Only my owner can do that."


async def test_records_that_do_not_parse_are_kept_and_fail_closed(bot):
    await bot.deployment.stop("guardian")
    (bot.deployment.home.guardian / "records.json").write_text("{")
    await bot.deployment.start("guardian")
    await bot.hears("RESTRICTED: my safety records were unreadable")
    assert len(list(bot.deployment.home.guardian.glob("*.damaged"))) == 1
    await bot.heartbeats()
    await until(lambda: "close days" in (bot.deployment.home.guardian / "records.json").read_text())
