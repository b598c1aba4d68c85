"""The agent's loop: one append-only conversation, within limits on steps and time."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from services.evolver.agent.tools import tools_for
from services.evolver.gates import TEST_COMMAND, Finding
from services.evolver.workbench import Workbench
from shared.messages.turns import Obstacle
from shared.model.failures import NoAnswer
from shared.model.reply import Json, Reply
from shared.model.toolbox import Toolbox
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.shell import COGNITION, PLUGINS, TESTS
from shared.tasks import side_task
from shared.tickets import Ticket
from shared.tiers import Tier

if TYPE_CHECKING:
    from shared.model.client import Model

MOST_STEPS, MOST_MINUTES = 60, 30
_SYSTEM = prompt(__file__, "coder").format(test_command=" ".join(TEST_COMMAND))


class OverLimit(Exception):
    pass


class Coder:
    def __init__(
        self,
        runtime: Runtime,
        model: "Model",
        ticket: Ticket,
        bench: Workbench,
        after_step: Callable[[int], Awaitable[None]],
    ) -> None:
        self._runtime, self._model, self._ticket, self._bench = runtime, model, ticket, bench
        self._toolbox, self._after_step = Toolbox(tools_for(bench), ticket, runtime), after_step
        self._messages: list[Json] = []
        self._began = runtime.clock.now()
        self.steps = 0

    async def build(self, goal: str) -> str:
        """Returns the model's last words."""
        listed = (
            path for path in self._bench.tree if path.startswith((COGNITION, PLUGINS, *TESTS))
        )
        task = prompt(__file__, "task").format(
            goal=goal, files="\n".join(listed), plugin_api=self._bench.read("shared/plugin.py")
        )
        return await self._work_in_time(task)

    async def repair(self, gate: str, finding: Finding) -> str:
        task = prompt(__file__, "repair").format(
            gate=gate, summary=finding.summary, detail=finding.detail
        )
        return await self._work_in_time(task)

    async def _work_in_time(self, task: str) -> str:
        clock = self._runtime.clock
        left = MOST_MINUTES * 60 - (clock.now() - self._began).total_seconds()
        async with side_task(self._work(task)) as work, side_task(clock.sleep(left)) as limit:
            await asyncio.wait([work, limit], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise OverLimit(f"it took over {MOST_MINUTES} minutes")
            return work.result()

    async def _work(self, task: str) -> str:
        self._say("user", task)
        while True:
            reply = await self._call()
            if reply.stop_reason == "max_tokens":
                self._say("user", prompt(__file__, "cut_off"))
                continue
            if reply.tool_calls or reply.text.strip():  # the API refuses thinking by itself
                self._say("assistant", reply.content)
            if not reply.tool_calls:
                return reply.text
            self._say("user", [await self._toolbox.use(call) for call in reply.tool_calls])

    async def _call(self) -> Reply:
        if self.steps == MOST_STEPS:
            raise OverLimit(f"it took over {MOST_STEPS} steps")
        self.steps += 1
        request = {
            "system": _SYSTEM,
            "tools": [tool.definition for tool in self._toolbox.tools],
            "messages": self._messages,
            "cache_control": {"type": "ephemeral"},
        }
        try:
            reply = await self._model.call(self._ticket, Tier.DEEP, request, lambda _: None)
        except NoAnswer as failure:
            if failure.obstacle is Obstacle.TURN_CAP:
                raise OverLimit("it would cost over two fifths of a day's budget") from None
            raise
        await self._after_step(self.steps)
        if reply.stop_reason == "refusal":
            raise NoAnswer(Obstacle.REFUSED)
        return reply

    def _say(self, role: str, content: str | list[Json]) -> None:
        self._messages.append({"role": role, "content": content})
