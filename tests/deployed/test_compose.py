"""Living with the Compose stack: chatting, restarting, updating and scaling."""

import asyncio
import re

import pytest

from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.stack import ON_COMPOSE, SERVICES

pytestmark = ON_COMPOSE

STRANGER = 4001
STATUS = "python", "-m", "metabot.inside", "status"
SCRAPE = """
import urllib.request
print(urllib.request.urlopen("http://guardian:9464/metrics").read().decode())
"""
SET_THE_NEWEST_KEY = """
import redis
from shared.streams import KEYS
password = open("/var/lib/metabot/keys/cognition").read()
redis.Redis("redis", username="cognition", password=password).set(KEYS[-1].pattern, 1)
print(KEYS[-1].pattern)
"""


def health(stack, service):
    return [each["State"]["Health"]["Status"] for each in stack.inspect(service)]


async def test_a_turn_drains_and_the_thread_continues_in_new_containers(stack):
    async def held():
        return any(request["held"] for request in await stack.bench.answers())

    await stack.bench.script({"say": "Noted: your heron is Quill.", "hold": "restart"})
    await stack.bench.say(OWNER, "? my heron is called Quill")
    await until(held)
    stopping = asyncio.create_task(asyncio.to_thread(stack.compose, "down", *SERVICES, "redis"))
    await until(lambda: "event=draining" in stack.logs("gateway"))
    await stack.bench.release("restart")
    await stopping
    assert (await stack.bench.texts(OWNER))[-1] == "Noted: your heron is Quill."

    stack.up()
    await stack.ask("? what is it called")
    assert "Noted: your heron is Quill." in (await stack.bench.answers())[-1]["text"]
    assert await stack.bench.refused() == []


@pytest.mark.soak
async def test_cognition_scales_to_three(stack):
    stack.scale(3)
    try:
        assert len(set(re.findall(r"event=started instance=(\S+)", stack.logs("cognition")))) == 3
        await stack.bench.script({"say": "All three of us."})
        assert await stack.ask("? who is there") == "All three of us."
    finally:
        stack.scale(1)


async def test_the_commands_reach_into_the_stack(stack):
    await stack.bench.script({"say": "Here in the terminal."})
    assert "Here in the terminal." in (await stack.metabot("chat", typed="? are you there\n")).out
    doctor = await stack.metabot("doctor")
    assert doctor.status == 0, doctor.out + doctor.err
    assert "@bench_bot" in doctor.out
    assert "redis-1" in doctor.out


@pytest.fixture
async def deaf(stack):
    await stack.bench.call(
        "fail", method="getUpdates", status=401, description="Unauthorized", times=None
    )
    await stack.bench.say(STRANGER, "Hello")  # which ends the poll that is under way
    yield stack
    await stack.bench.call("heal")
    stack.compose("restart", "--no-deps", "gateway")  # or it would rest for 30 s
    stack.wait_until_healthy()


async def test_status_shows_a_deaf_poller(deaf):
    async def is_shown():
        status = await deaf.metabot("status")
        problem = re.search("PROBLEM +gateway-1: .*TELEGRAM_BOT_TOKEN", status.out)
        return problem and status.status == 1

    await until(is_shown, 90)


@pytest.mark.soak
async def test_docker_finds_a_deaf_poller_unhealthy(deaf):
    await until(lambda: health(deaf, "gateway") == ["unhealthy"], 240)  # after its start period


@pytest.mark.soak
async def test_up_after_a_pull_runs_the_new_code_under_the_new_acls(stack):
    with (stack.folder / "shared/streams.py").open("a") as table:
        table.write('\nKEYS += (Keys("pulled", COGNITION),)\n')
    stack.compose("up", "--wait")
    result = stack.python("cognition", SET_THE_NEWEST_KEY)
    assert result.out == "pulled\n", result.err


async def test_a_wrong_setting_stops_at_init_with_one_line(stack):
    complaints = {
        "METABOT_OWNER_ID should be": {"METABOT_OWNER_ID": "@someone"},
        "did you mean METABOT_TIMEZONE": {"METABOT_TIME_ZONE": "UTC"},
        "host.docker.internal": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"},
    }
    try:
        for complaint, wrong in complaints.items():
            stack.write_env(**wrong)
            result = stack.attempt(
                "compose", "--progress=quiet", "run", "--pull=never", "--rm", "-T", "init"
            )
            assert result.status == 78
            assert complaint in result.err
            assert "Traceback" not in result.err
    finally:
        stack.write_env()


async def test_guardian_reports_and_draws(stack):
    assert "Level: NORMAL" in stack.docker("compose", "run", "--rm", "-T", "terminal", *STATUS)
    assert "couldn't" not in await stack.ask("/vitals")
    scraped = stack.python("cognition", SCRAPE).out
    assert 'metabot_up{process="gateway",service="gateway"} 1.0' in scraped


@pytest.mark.soak
async def test_restart_brings_every_container_back(stack):
    def starts():
        containers = stack.containers()
        return {name: containers[name]["State"]["StartedAt"] for name in SERVICES}

    before = starts()
    await stack.ask("/restart", answer="^Restarted")
    await until(lambda: not before.items() & starts().items(), 90)
    stack.wait_until_healthy()
