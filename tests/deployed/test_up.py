"""`metabot up` and `metabot chat`, through real processes."""

import asyncio
import re
import shutil
import signal
from urllib.parse import urlsplit

import pytest

from tests.bench.claude import API_KEY, Call, Say
from tests.bench.telegram import TOKEN
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.local_bot import PATIENCE, has_ended
from tests.deployed.proxy import https_proxy

QUESTION = "? why do herons stand on one leg"
ANSWER = "To keep the other one warm."
OTHERS = ["egress", "evolver", "guardian", "sandbox", "soulstore"]


def is_calling_egress(worker):
    port = urlsplit(worker.environ()["METABOT_EGRESS_URL"]).port
    return any(link.raddr and link.raddr.port == port for link in worker.net_connections())


async def ask_and_stall(bot):
    """The first attempt stops in mid-answer, and a second one would give ANSWER."""
    bot.claude.script(Say("This one never ends.", hold=asyncio.Event()), Say(ANSWER))
    bot.telegram.say(OWNER, QUESTION)
    await bot.until_held()


def follows_one_turn(log):
    turn = re.search(r"service=egress .*turn=(\S+)", log)
    return turn and {"gateway", "cognition", "soulstore", "egress"} <= set(
        re.findall(rf"service=(\w+) .*turn={re.escape(turn[1])}", log)
    )


async def test_a_running_bot_answers_is_found_by_the_other_commands_and_leaks_nothing(bot):
    await bot.start()
    bot.claude.script(Say(ANSWER), Say(ANSWER))
    assert await bot.ask(QUESTION) == ANSWER
    await until(lambda: follows_one_turn(bot.log))

    status, doctor, second = await asyncio.gather(*map(bot.metabot, ("status", "doctor", "up")))
    assert status.status == 0
    listed = status.out.partition("\n\n")[0].split()[1::2]
    assert sorted(listed) == sorted([*OTHERS, "gateway", "cognition-1"])
    assert "Level: NORMAL" in status.out
    assert doctor.status == 0, doctor.out
    assert f"as process {bot.process.pid}" in second.err
    assert ANSWER in (await bot.metabot("chat", typed=f"{QUESTION}\n")).out
    assert bot.is_healthy()

    passwords = [path.read_text() for path in bot.home.keys.iterdir()]
    assert [
        each for each in (TOKEN, API_KEY, "herons", "warm", *passwords) if each in bot.log
    ] == []
    assert (bot.holders(TOKEN), bot.holders(API_KEY)) == ({"gateway"}, {"egress"})


async def test_a_turn_cut_off_by_sigkill_is_answered_once(bot):
    await bot.start()
    await ask_and_stall(bot)
    await bot.kill()
    (journal,) = bot.home.redis.rglob("*.incr.aof")
    with journal.open("ab") as file:
        file.write(b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSE")  # a write that the kill tore

    await bot.start()
    await until(lambda: bot.telegram.texts(OWNER), PATIENCE)
    bot.claude.script(Say("Any time."))
    await bot.ask("thanks")
    assert bot.telegram.texts(OWNER) == [ANSWER, "Any time."]


@pytest.mark.soak
async def test_a_frozen_workers_turn_moves_to_another(bot):
    await bot.start("--workers", "2")
    await ask_and_stall(bot)
    (worker,) = filter(is_calling_egress, map(bot.worker, ["cognition-1", "cognition-2"]))
    worker.suspend()  # killed, it would be restarted and might take its own turn back
    assert await until(lambda: bot.telegram.texts(OWNER), PATIENCE) == [ANSWER]


@pytest.mark.soak
async def test_a_turn_outlives_a_killed_worker_and_redis(bot):
    await bot.start()
    await ask_and_stall(bot)
    for process in (bot.worker("cognition-1"), bot.children()["redis"]):
        process.kill()
    assert await until(lambda: bot.telegram.texts(OWNER), PATIENCE) == [ANSWER]


async def test_sigterm_lets_a_running_turn_finish(bot):
    await bot.start()
    children, hold = bot.children().values(), asyncio.Event()
    bot.claude.script(Say(ANSWER, hold=hold))
    bot.telegram.say(OWNER, QUESTION)
    await bot.until_held()
    bot.process.send_signal(signal.SIGTERM)
    await until(lambda: "service=gateway event=draining" in bot.log)
    hold.set()

    assert await bot.process.wait() == 0
    assert bot.telegram.texts(OWNER) == [ANSWER]
    assert all(map(has_ended, children))
    stopped = re.findall(r"service=(\w+) event=stopped", bot.log)
    assert sorted(stopped) == sorted([*OTHERS, "gateway", "cognition", "up"])
    assert [each for each in stopped if each != "evolver"][:2] == ["gateway", "cognition"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
async def test_only_gateway_and_egress_use_the_proxy(bot):
    hosts = {"TELEGRAM_API_URL": "telegram.test", "ANTHROPIC_BASE_URL": "claude.test"}
    routes = {host: bot.environment[name] for name, host in hosts.items()}
    async with https_proxy(bot.folder, routes) as proxy:
        bot.environment |= proxy | {name: f"https://{host}" for name, host in hosts.items()}
        await bot.start()
        bot.claude.script(Say(ANSWER))
        assert await bot.ask(QUESTION) == ANSWER
        assert bot.holders(proxy["HTTPS_PROXY"]) == {"gateway", "egress"}
        assert (await bot.metabot("doctor")).status == 0
        await bot.kill()


async def test_chat_starts_a_bot_for_as_long_as_it_lasts(bot):
    del bot.environment["TELEGRAM_BOT_TOKEN"], bot.environment["METABOT_OWNER_ID"]
    bot.claude.script(Say(ANSWER))
    chat = await bot.metabot("chat", typed=f"{QUESTION}\n")
    assert chat.status == 0
    assert ANSWER in chat.out
    assert "event=" not in chat.out + chat.err
    assert "is not running" in (await bot.metabot("status")).out

    await bot.metabot("chat", typed="? and flamingos\n")
    assert ANSWER in bot.claude.answers[-1].text


@pytest.mark.soak
async def test_a_command_outlives_its_worker_and_runs_once(bot):
    async def has_a_shell():
        await bot.ask("? Are you ready")
        return "shell" in [tool["name"] for tool in bot.claude.answers[-1].body["tools"]]

    await bot.start()
    await until(has_a_shell, PATIENCE)  # a worker hears of the sandbox within seconds
    asked = len(bot.claude.answers)
    log = bot.home.sandbox / "workspaces/owner/log"
    command = Call("shell", {"command": "echo once >>log; until [ -e go ]; do sleep 0.1; done"})
    bot.claude.script(command, command, Say("Logged."))
    bot.telegram.say(OWNER, "? Log it")
    await until(log.exists, PATIENCE)
    bot.worker("cognition-1").kill()
    await until(lambda: len(bot.claude.answers) == asked + 2, PATIENCE)
    log.with_name("go").touch()
    assert await until(lambda: bot.telegram.texts(OWNER)[asked:], PATIENCE) == ["Logged."]
    assert log.read_text() == "once\n"

    bot.claude.script(Call("send_file", {"path": "log"}), Say("There."))
    chat = await bot.metabot("chat", typed="? Give me the log\n")
    assert f"The file is at {log}\nThere." in chat.out
