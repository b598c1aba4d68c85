"""People keep writing while containers fail at random. METABOT_TEST_SEED picks other faults."""

import asyncio
import os
import random
import time
from contextlib import AsyncExitStack, suppress
from statistics import median

import pytest

from shared.tasks import side_task
from tests.deployed.chaos import Chaos
from tests.deployed.commands import OWNER
from tests.deployed.crowd import Crowd, open_house, resume, weather
from tests.deployed.meters import stream_lengths, usage
from tests.deployed.stack import ON_COMPOSE, SERVICES

pytestmark = ON_COMPOSE

SEED = int(os.environ.get("METABOT_TEST_SEED", "1"))
ON_A_TURNS_PATH = ("redis", "gateway", "cognition", "soulstore", "egress")
TARGETS = (*SERVICES, *ON_A_TURNS_PATH, "redis", "redis")
LEVEL_MB = 20


def shuffled(chats, each, dice):
    return dice.sample(chats * each, len(chats) * each)


async def drained(stack, dead_before):
    """Only dead letters stay in a stream, and there is no new one."""
    deadline = time.monotonic() + 90
    while waiting := stream_lengths(stack) - dead_before:
        assert time.monotonic() < deadline, waiting
        await asyncio.sleep(1)


async def check(stack, crowd, chaos, dead_before):
    repeats = await crowd.check_order()
    assert [times for times in repeats if not chaos.explains(*times)] == []
    await drained(stack, dead_before)
    verified = await stack.metabot("soul", "verify")
    assert verified.status == 0, verified.out + verified.err
    assert await stack.bench.refused() == []
    return repeats


async def test_a_short_storm_loses_nothing(stack):
    dice, crowd = random.Random(SEED), Crowd(stack.bench, 5)
    chaos, before = Chaos(stack, dice), stream_lengths(stack)
    for chat in crowd.chats:
        await stack.ask(f"/allow {chat}", answer="can chat")

    async def storm():
        await asyncio.sleep(1)
        await chaos.inflict(chaos.draw(["pause"], ON_A_TURNS_PATH, 2))
        await asyncio.gather(
            chaos.inflict(chaos.draw(["move"], ["redis"], 2)),
            chaos.inflict(chaos.draw(["kill"], ["soulstore", "cognition"], 2)),
        )
        await chaos.inflict(chaos.draw(["kill"], ["redis"], 2))

    try:
        async with weather(stack, seconds=0.2, trouble=0.15, seed=SEED):
            await asyncio.gather(crowd.chatter(shuffled(crowd.chats, 20, dice), 10), storm())
            await crowd.wait_for_answers(90)
            assert (await stack.bench.call("weather_calls")).keys() > {"answered"}
        assert await check(stack, crowd, chaos, before) == []
    finally:
        for chat in crowd.chats:
            await stack.ask(f"/deny {chat}", answer="no longer")
        await resume(stack)


@pytest.mark.soak
@pytest.mark.timeout(1800)
async def test_ten_thousand_messages_through_a_long_storm(stack):
    dice, crowd = random.Random(SEED), Crowd(stack.bench, 100)
    speakers, a_second = shuffled(crowd.chats, 100, dice), 30

    async def rage(faults):
        for fault, calm in faults:
            await asyncio.sleep(calm)
            await chaos.inflict(fault)

    async def watch_the_streams(backlogs):
        while True:
            await asyncio.sleep(5)
            with suppress(AssertionError):  # guardian, which counts, may be down
                backlogs.append((await asyncio.to_thread(stream_lengths, stack)).total())

    async def storm(messages, kinds):
        """Two faults may overlap. Returns the memory in use once all is answered."""
        count = len(messages) // a_second // 15
        fronts = [
            [(chaos.draw(kinds, TARGETS, 14), dice.uniform(0, 12)) for _ in range(count)]
            for _ in range(2)
        ]
        async with side_task(watch_the_streams(backlogs := [0])):
            await asyncio.gather(crowd.chatter(messages, a_second), *map(rage, fronts))
        calm_since = time.monotonic()
        await crowd.wait_for_answers(300, every=2)
        await drained(stack, before)
        memory = usage(stack)[1]
        print(f"All done {time.monotonic() - calm_since:.0f} s later. MB: {dict(memory)}")
        print(f"The streams held {median(backlogs):.0f} entries, and {max(backlogs)} at most")
        assert 0 < max(backlogs) < len(messages)
        return memory

    async with AsyncExitStack() as setting:
        setting.push_async_callback(resume, stack)
        setting.enter_context(open_house(stack, crowd.chats, 2, METABOT_HEARTBEAT_SECONDS=20))
        await setting.enter_async_context(weather(stack, seconds=0.5, trouble=0.05, seed=SEED))
        chaos, before = Chaos(stack, dice), stream_lengths(stack)
        await storm(speakers[:6000], ["kill", "kill", "pause", "move", "inside", "outside"])
        # A kill would hide a leak.
        warm = await storm(speakers[6000:8000], ["pause", "inside"])
        late = await storm(speakers[8000:], ["pause", "inside"])
        repeats = await check(stack, crowd, chaos, before)
        calls = await stack.bench.call("weather_calls")
        print(f"{len(chaos.history)} faults, {len(repeats)} sends repeated, model calls: {calls}")
        assert calls.keys() > {"429", "529", "cut"}
        assert {name: mb for name, mb in (late - warm).items() if mb > LEVEL_MB} == {}
        assert not any("EMERGENCY" in text for text in await stack.bench.texts(OWNER))


@pytest.mark.soak
@pytest.mark.timeout(1800)
async def test_memory_levels_off_while_the_prompts_stay_the_same_size(stack):
    """A pause ends with every chat's prompt in hand at once, which sets the high-water mark."""
    dice, crowd, memory = random.Random(SEED), Crowd(stack.bench, 100), []
    async with AsyncExitStack() as setting:
        setting.push_async_callback(resume, stack)
        setting.enter_context(open_house(stack, crowd.chats, 2, METABOT_HEARTBEAT_SECONDS=20))
        await setting.enter_async_context(weather(stack, seconds=0.5, trouble=0.05, seed=SEED))
        chaos = Chaos(stack, dice)

        async def rage():
            for kind, service in (("pause", "egress"), ("inside", "redis"), ("inside", "egress")):
                await asyncio.sleep(5)
                await chaos.inflict(chaos.draw([kind], [service], 14))
            await chaos.inflict(chaos.draw(["pause", "inside"], TARGETS, 14))

        for _ in range(10):
            await stack.bench.call("say_all", messages=[(chat, "/new") for chat in crowd.chats])
            await asyncio.gather(crowd.chatter(shuffled(crowd.chats, 20, dice), 30), rage())
            await crowd.wait_for_answers(300, every=2)
            memory.append(usage(stack)[1])
            print(f"MB: {dict(memory[-1])}")
        assert await crowd.check_order() == []
        assert {name: mb for name, mb in (memory[-1] - memory[4]).items() if mb > 5} == {}
