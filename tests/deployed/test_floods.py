"""Floods and oversized input meet the containers' limits. `-s` prints the memory they take."""

import asyncio
from collections import Counter

import pytest

from tests.bench.floods import FLOODS, GUEST
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.crowd import weather
from tests.deployed.meters import usage
from tests.deployed.stack import ON_COMPOSE

pytestmark = ON_COMPOSE

ROOMY_MB = 768  # three quarters of the smallest limit


def lives(stack):
    states = {name: container["State"] for name, container in stack.containers().items()}
    return {name: (state["StartedAt"], state["OOMKilled"]) for name, state in states.items()}


@pytest.fixture
async def guest(stack):
    """Shutting them out also drops what they have waiting."""
    await stack.ask(f"/allow {GUEST}", answer="can chat")
    yield GUEST
    await stack.bench.call("heal")
    await stack.ask(f"/deny {GUEST}", answer="no longer")


@pytest.fixture
async def forum(stack):
    group = await stack.bench.call("group", forum=True)
    await stack.bench.say(OWNER, "/allow", chat=group)
    await until(lambda: stack.bench.texts(group))
    yield group
    await stack.ask(f"/deny {group}")


async def test_input_of_ten_times_the_usual_size_is_answered(stack, guest):
    before = lives(stack)
    await stack.bench.call("swamp", flood="tenfold", group=None)
    for told in ("1 to 500 characters", "nothing like that", "20 MB"):
        await stack.hears(told, user=guest)
    await stack.ask("? Still there", guest, answer="Still there")
    assert lives(stack) == before
    await stack.ask("/workspace", guest, answer="long.txt")
    await stack.bench.tap(guest, "Delete all")
    await stack.hears("empty now", user=guest)


@pytest.mark.soak
@pytest.mark.parametrize("flood", FLOODS)
async def test_a_flood_stays_within_the_containers_limits(stack, guest, forum, flood):
    stack.compose("restart", "--no-deps", "gateway")  # for fresh rations
    stack.wait_until_healthy()
    before, peaks = lives(stack), Counter()
    async with weather(stack, seconds=1):
        await stack.bench.call("swamp", flood=flood, group=forum)
        for number in range(10):
            asking = asyncio.create_task(stack.ask(f"? {number}", answer=f"echo: {number}"))
            while not asking.done():
                peaks |= (await asyncio.to_thread(usage, stack))[1]
            await asking
    print(flood, dict(peaks))
    assert max(peaks.values()) < ROOMY_MB
    assert lives(stack) == before
    await stack.ask("/status", answer="Level: NORMAL")
