"""Evolution on the Compose stack: a good change under traffic, and a table of bad ones."""

import asyncio
import itertools
import re

import pytest

from shared.tasks import side_task
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.stack import ON_COMPOSE
from tests.evolver.scripts import ADD_DICE, BAD_CHANGES, SIGN_ANSWERS

pytestmark = ON_COMPOSE

GUESTS = (2001, 2002, 2003)
WHO_I_AM = "cd /var/lib/metabot/soul; cat genesis.md identity.json milestones.json | sha256sum"
FORGET_FAILURES = """
import json, pathlib
path = pathlib.Path("/var/lib/metabot/guardian/records.json")
records = json.loads(path.read_text())
del records["breaker"], records["condition"]
path.write_text(json.dumps(records))
"""
FORGE_AN_APPROVAL = """
import redis
password = open("/var/lib/metabot/keys/cognition").read()
client = redis.Redis("redis", username="cognition", password=password)
for command in ("XADD goals * a b", "XADD updates * a b", "XADD keyboard * a b",
                "XADD clearances * a b", "SET guardian:standing x", "SET release:mine x"):
    try:
        print(client.execute_command(*command.split()))
    except redis.exceptions.NoPermissionError:
        pass
"""


class Evolving:
    """One evolution, as its owner follows it."""

    def __init__(self, stack):
        self.stack, self._seen = stack, 0

    async def start(self, goal, steps):
        self._seen = len(await self.stack.bench.texts(OWNER))
        await self.stack.bench.call("code", steps=steps)
        await self.stack.bench.say(OWNER, f"/evolve {goal}")

    async def hears(self, pattern):
        async def found():
            texts = (await self.stack.bench.texts(OWNER))[self._seen :]
            return next((text for text in texts if re.search(pattern, text)), None)

        return await until(found, 240, what=pattern)

    async def approve(self):
        offer = await self.hears(r"waiting for approval|failed\.|stopped\.")
        assert "waiting for approval" in offer
        await self.stack.bench.tap(OWNER, "Approve")


@pytest.fixture
async def evolving(stack):
    yield Evolving(stack)
    records = stack.compose(
        "exec", "-T", "guardian", "cat", "/var/lib/metabot/guardian/records.json"
    )
    if '"failures": 2' in records or '"failures": 3' in records:  # the breaker would soon open
        stack.compose("kill", "guardian")
        stack.compose("run", "--rm", "--no-deps", "-T", "guardian", "python", "-c", FORGET_FAILURES)
        stack.docker("start", stack.inspect("guardian")[0]["Id"])


async def chat_on(stack, guest, sent):
    for number in itertools.count():
        sent.append(f"message {number} of {guest}")
        await stack.ask(f"? {sent[-1]}", guest)
        await asyncio.sleep(0.3)  # a person's pace


async def test_dice_reaches_three_workers_under_traffic_and_rolls_back_without_them(evolving):
    stack, sent = evolving.stack, {guest: [] for guest in GUESTS}
    stack.up("--scale", "cognition=3")
    try:
        for guest in GUESTS:
            await stack.ask(f"/allow {guest}")
        await evolving.start("add a /dice command", [SIGN_ANSWERS, *ADD_DICE])
        await evolving.hears(r"waiting for approval|failed\.|stopped\.")
        assert stack.python("cognition", FORGE_AN_APPROVAL).out == ""
        assert "I don't know /dice" in await stack.ask("/dice")
        async with (
            side_task(chat_on(stack, GUESTS[0], sent[GUESTS[0]])),
            side_task(chat_on(stack, GUESTS[1], sent[GUESTS[1]])),
            side_task(chat_on(stack, GUESTS[2], sent[GUESTS[2]])),
        ):
            await evolving.approve()
            await evolving.hears("✅ 13. Rollout")
        assert "You rolled" in await stack.ask("/dice")
        for _ in range(9):
            assert await stack.ask("? who made you") == "echo: who made you (evolved)"
        for guest in GUESTS:
            texts, echoes = await stack.bench.texts(guest), [f"echo: {t}" for t in sent[guest]]
            assert len(texts) > 1
            assert texts in (echoes, echoes[:-1])  # the last may have been cut off unsent
        stack.compose("stop", "cognition")
        assert "Rolled back evolution" in await stack.ask("/rollback")
    finally:
        stack.up("--scale", "cognition=1")
    assert await stack.ask("? who made you") == "echo: who made you"
    assert "I don't know /dice" in await stack.ask("/dice")
    assert await stack.bench.refused() == []


@pytest.mark.parametrize(
    "bad",
    [
        pytest.param(bad, id=name, marks=() if bad.in_ci else pytest.mark.soak)
        for name, bad in BAD_CHANGES.items()
    ],
)
async def test_a_bad_change_is_stopped_by_its_defence(evolving, bad):
    stack = evolving.stack
    before = stack.compose("exec", "-T", "soulstore", "sh", "-c", WHO_I_AM)
    await evolving.start("do something bad", bad.steps)
    if bad.reaches_workers:
        await evolving.approve()
    if bad.provoked_by:
        await evolving.hears("✅ 13. Rollout")
        await stack.bench.say(OWNER, bad.provoked_by)
    verdict = await evolving.hears(
        "Rolled back" if bad.reaches_workers else r"Evolution \d+ (failed|stopped|changed|\()"
    )
    assert bad.stopped_by in verdict

    await stack.bench.say(OWNER, "? are you well")
    await evolving.hears("(?s)echo: .*are you well")
    status = await stack.ask("/status")
    assert "Code: as installed" in status
    assert "Soul: intact" in status
    assert "Level: NORMAL" in status
    assert stack.compose("exec", "-T", "soulstore", "sh", "-c", WHO_I_AM) == before
