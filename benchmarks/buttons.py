"""How long the buttons take that only a proposal, a failure or an evolution brings up."""

from collections import defaultdict
from functools import partial
from statistics import median

from benchmarks.commands import ROUNDS, reply_ms
from benchmarks.harness import OWNER, BotFailed, Harness, Results
from tests.bench.claude import Call, Fail
from tests.bench.server import step_from
from tests.evolver.scripts import ADD_DICE


async def buttons(rig: Harness, out: Results) -> None:
    """From the press to the first thing that it shows, in milliseconds."""
    await rig.turn()
    await rig.rest()
    times = defaultdict(list)
    for n in range(ROUNDS):
        for tool, label, outcome, arguments in _proposals(n):
            call = {"kit": "self", "tool": tool, "arguments": arguments}
            rig.model.script(Call("use_tool", call))
            await rig.turn(text="? Propose something.")
            times[f"{label}, {tool}"].append(await _tap_ms(rig, label, outcome))
        for label, outcome in (("Retry 1", "Trying it again"), ("Discard 1", "Discarded")):
            rig.model.script(Fail(400))
            await reply_ms(rig, partial(rig.ask, OWNER))
            await reply_ms(rig, partial(rig.telegram.say, OWNER, "/deadletters"))
            times[f"{label}, a dead letter"].append(await _tap_ms(rig, label, outcome))
            await rig.settle(0.3)
    out |= {button: median(each) for button, each in times.items()}
    await _time_evolution(rig, out)


def _proposals(n: int) -> list[tuple[str, str, str, dict[str, str]]]:
    skill = {"name": f"toast-{n}", "description": "Toast", "instructions": "Heat."}
    agent = {"name": f"scout-{n}", "file": "---\nrole: Looks around\n---\nLook."}
    return [
        ("propose_name_and_zone", "That's right", f"Ada{n}", {"name": f"Ada{n}", "zone": "Berlin"}),
        ("propose_skill", "Save", f"toast-{n}", skill),
        ("propose_agent", "Save", f"scout-{n}", agent),
        ("propose_evolution", "No", "Left as it is", {"goal": f"Add a die with {n + 2} sides"}),
    ]


async def _time_evolution(rig: Harness, out: Results) -> None:
    """Once each, since every change has to pass the gates."""
    for label, outcome in (("Reject", "Rejected"), ("Approve", "Approved")):
        rig.model.code(*map(step_from, ADD_DICE))
        seen = len(rig.telegram.shown[OWNER])
        rig.telegram.say(OWNER, "/evolve add a /dice command")
        await _hear(rig, "waiting for approval", seen)
        out[f"{label}, an evolution"] = await _tap_ms(rig, label, outcome)
    await _hear(rig, "✅ 13. Rollout", seen)
    rollback = partial(rig.telegram.say, OWNER, "/rollback")
    out["/rollback of it"] = await reply_ms(rig, rollback, "Rolled back")


async def _hear(rig: Harness, words: str, seen: int) -> None:
    screen = rig.telegram.shown[OWNER]
    if not await rig.until(lambda: any(words in each.text for each in screen[seen:])):
        raise BotFailed(f"never said {words!r}: {screen[-1].text}")
    await rig.rest()
    await rig.settle(1.5)  # an edit of the evolution's board would pass for the next reply


async def _tap_ms(rig: Harness, label: str, outcome: str) -> float:
    return await reply_ms(rig, partial(rig.telegram.tap, OWNER, label), outcome)
