"""Redis loses all that it held, under a running Compose stack."""

import pytest

from tests.deployed.stack import ON_COMPOSE

pytestmark = [*ON_COMPOSE, pytest.mark.soak]

GUEST, STRANGER = 3001, 3002
VIEWS = {
    "/allow": str(GUEST),
    "/memory": "I keep bees",
    "/reminders": "Feed the bees",
    "/cost": r"\$",
}


async def views(stack):
    """Less the count of exchanges, which guardian's word on a slow restart would raise."""
    shown = [await stack.ask(command, answer=words) for command, words in VIEWS.items()]
    return [text.partition("I can also recall")[0] for text in shown]


async def test_the_services_recover_by_themselves_and_nothing_lasting_is_lost(stack):
    await stack.ask(f"/allow {GUEST}", answer="can chat")
    await stack.ask("/remember I keep bees")
    wish = {"action": "set", "text": "Feed the bees", "in_minutes": 600}
    await stack.bench.script({"call": "reminders", "input": wish}, {"say": "I will."})
    await stack.ask("? Remind me", answer="I will")
    before, redis = await views(stack), stack.containers()["redis"]["Id"]

    stack.docker("kill", redis)
    stack.compose(
        "run", "--rm", "--no-deps", "--entrypoint=rm", "redis", "-r", "/data/appendonlydir"
    )
    stack.docker("start", redis)

    assert await views(stack) == before
    assert await stack.ask("? Still there", GUEST) == "echo: Still there"
    assert "private" in await stack.ask("Let me in", STRANGER)
    stack.wait_until_healthy()
    status = await stack.ask("/status", answer="Level: ")
    assert "Level: NORMAL" in status
    assert (await stack.metabot("soul", "verify")).status == 0
    await stack.ask(f"/deny {GUEST}", answer="no longer")
