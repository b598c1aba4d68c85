"""One evolution on the Compose stack, as its owner follows it."""

import re

from tests.deployed.commands import OWNER

_SECONDS = 400
_ENDING = r"^Rolled back|^Evolution \d+ (failed|stopped|changed)"
_HELD_UP = r"⏸ (1\. .*level|2\. |13\. )|I take no new code|no longer open|I cannot evolve"
_FORGET_FAILURES = """
import json, pathlib
path = pathlib.Path("/var/lib/metabot/guardian/records.json")
records = json.loads(path.read_text())
del records["breaker"], records["condition"]
path.write_text(json.dumps(records))
"""


class Evolving:
    def __init__(self, stack):
        self._stack, self._since = stack, 0

    async def start(self, goal, steps):
        if "Circuit breaker: open" in await self._stack.ask("/status", answer="Level: "):
            self._close_the_breaker()
        bench = self._stack.bench
        self._since = len(await bench.texts(OWNER))
        await bench.call("code", steps=steps)
        await bench.say(OWNER, f"/evolve {goal}")

    async def reaches(self, pattern):
        """Fails as soon as the evolution ends in another way, or is held up."""
        anything = f"{pattern}|{_ENDING}|{_HELD_UP}"
        told = await self._stack.hears(anything, self._since, seconds=_SECONDS)
        if not (is_reached := re.search(pattern, told)):  # only the model hears a gate's details
            print(*(each["text"][-3000:] for each in (await self._stack.bench.requests())[-1:]))
        assert is_reached, f"waited for {pattern}, and the owner was told: {told}"
        return told

    async def approve(self):
        await self.reaches("waiting for approval")
        await self._stack.bench.tap(OWNER, "Approve")

    async def ending(self):
        return await self.reaches(_ENDING)

    def _close_the_breaker(self):
        """The failures of earlier tests have opened it."""
        stack = self._stack
        guardian = stack.containers()["guardian"]["Id"]
        stack.docker("kill", guardian)
        stack.compose(
            "run", "--rm", "--no-deps", "-T", "guardian", "python", "-c", _FORGET_FAILURES
        )
        stack.docker("start", guardian)
        stack.wait_until_healthy()
