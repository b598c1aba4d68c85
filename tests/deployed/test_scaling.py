"""More workers, fewer workers, and what a turn costs. With `-s`, they print docs/scaling.md."""

import asyncio
import random
import time

import pytest

from shared.tasks import side_task
from tests.deployed.crowd import Crowd, open_house, weather
from tests.deployed.meters import usage
from tests.deployed.stack import ON_COMPOSE

pytestmark = [*ON_COMPOSE, pytest.mark.soak]

PLACES, MODEL_SECONDS, ROUNDS = 4, 4, 4


@pytest.fixture(scope="module")
def crowds(shared_stack):
    """One for each test."""
    crowds = [Crowd(shared_stack.bench, size) for size in (4 * PLACES * ROUNDS, 30, 50)]
    chats = [chat for crowd in crowds for chat in crowd.chats]
    with open_house(shared_stack, chats, METABOT_TURNS_PER_WORKER=PLACES):
        yield crowds


async def scale(stack, workers):
    await asyncio.to_thread(stack.scale, workers)


async def test_throughput_grows_with_the_workers(stack, crowds):
    crowd, rates = crowds[0], {}
    async with weather(stack, seconds=MODEL_SECONDS):
        for workers in (1, 2, 4):
            await scale(stack, workers)
            for rounds in (1, ROUNDS):  # the first warms the workers up
                chats, began = crowd.chats[: workers * PLACES * rounds], time.monotonic()
                await crowd.say(chats)
                await crowd.wait_for_answers(120, every=0.1)
            rates[workers] = len(chats) / (time.monotonic() - began)
            linear = rates[workers] / rates[1] / workers
            print(f"{workers} workers: {rates[workers]:.2f} turns/s, {linear:.2f} of linear")
        assert await crowd.check_order() == []
    assert all(rate >= 0.9 * workers * rates[1] for workers, rate in rates.items())


async def test_scaling_under_load_loses_repeats_and_reorders_nothing(stack, crowds):
    crowd, dice, enough = crowds[1], random.Random(1), asyncio.Event()

    async def chatter():
        while not enough.is_set():
            await crowd.say(dice.choices(crowd.chats, k=5))
            await asyncio.sleep(0.5)

    async with weather(stack, seconds=1), side_task(chatter()) as chatting:
        for workers in (2, 4, 1):
            await scale(stack, workers)
        enough.set()
        await chatting
        await crowd.wait_for_answers(120)
        assert await crowd.check_order() == []
        turns = sum(map(len, (await crowd.echoes()).values()))
        print(f"{sum(crowd.sent.values())} messages in {turns} turns")
        assert await stack.bench.call("weather_calls") == {"answered": turns}  # none paid twice


async def test_the_cpu_that_a_turn_takes(stack, crowds):
    crowd, rounds = crowds[2], 8

    async def converse(times):
        for _ in range(times):
            await crowd.say(crowd.chats)
            await crowd.wait_for_answers(120, every=0.2)

    await scale(stack, 1)
    async with weather(stack, seconds=0):
        await converse(2)
        before, _ = usage(stack)
        await converse(rounds)
        spent = usage(stack)[0] - before
    turns = rounds * len(crowd.chats)
    print("CPU ms a turn:", {service: round(ms / turns, 1) for service, ms in spent.items()})
    assert await crowd.check_order() == []
