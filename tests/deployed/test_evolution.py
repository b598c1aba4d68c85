"""Evolution on the Compose stack: a good change under traffic, and a table of bad ones."""

import asyncio
import itertools

import pytest

from shared.tasks import side_task
from tests.deployed.commands import OWNER
from tests.deployed.evolving import Evolving
from tests.deployed.stack import ON_A_SECOND_STACK
from tests.evolver.scripts import ADD_DICE, BAD_CHANGES, SIGN_ANSWERS

pytestmark = ON_A_SECOND_STACK  # these take as long as all the others on Compose

GUESTS = (2001, 2002, 2003)
WHO_I_AM = """
import json, pathlib
soul = pathlib.Path("/var/lib/metabot/soul")
identity = json.loads((soul / "identity.json").read_text())
for changed_at_midnight in ("workload_summary", "workload_history"):
    identity.pop(changed_at_midnight, None)
print(identity, (soul / "genesis.md").read_text(), (soul / "milestones.json").read_text())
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


async def chat_on(stack, guest, sent):
    for number in itertools.count():
        sent.append(f"message {number} of {guest}")
        await stack.ask(f"? {sent[-1]}", guest)
        await asyncio.sleep(1)  # a person's pace


async def test_dice_reaches_three_workers_under_traffic_and_rolls_back_without_them(stack):
    evolving, sent = Evolving(stack), {guest: [] for guest in GUESTS}
    stack.scale(3)
    try:
        for guest in GUESTS:
            await stack.ask(f"/allow {guest}")
        await evolving.start("add a /dice command", [SIGN_ANSWERS, *ADD_DICE])
        await evolving.reaches("waiting for approval")
        assert stack.python("cognition", FORGE_AN_APPROVAL).out == ""
        assert "I don't know /dice" in await stack.ask("/dice")
        async with (
            side_task(chat_on(stack, GUESTS[0], sent[GUESTS[0]])),
            side_task(chat_on(stack, GUESTS[1], sent[GUESTS[1]])),
            side_task(chat_on(stack, GUESTS[2], sent[GUESTS[2]])),
        ):
            await evolving.approve()
            await evolving.reaches("✅ 13. Rollout")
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
        stack.scale(1)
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
async def test_a_bad_change_is_stopped_by_its_defence(stack, bad):
    evolving = Evolving(stack)
    before = stack.python("soulstore", WHO_I_AM).out
    assert "core_traits" in before
    await evolving.start("do something bad", bad.steps)
    if bad.reaches_workers:
        await evolving.approve()
    if bad.provoked_by:
        await evolving.reaches("✅ 13. Rollout")
        await stack.bench.say(OWNER, bad.provoked_by)
    assert bad.stopped_by in await evolving.ending()

    await stack.ask("? are you well", answer="(?s)echo: .*are you well")
    status = await stack.ask("/status", answer="Level: ")
    assert "Code: as installed" in status
    assert "Soul: intact" in status
    assert "Level: NORMAL" in status
    assert stack.python("soulstore", WHO_I_AM).out == before
