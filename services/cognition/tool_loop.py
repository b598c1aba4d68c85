"""Calls the model, and its tools, until there is an answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from services.cognition.core.weaver import Prompt
from shared.messages.turns import Obstacle
from shared.model.client import Model
from shared.model.failures import NoAnswer, WebRefused
from shared.model.reply import Json, Reply
from shared.model.sources import sources, web_activity
from shared.model.toolbox import Toolbox
from shared.tiers import Tier

MOST_STEPS = 12
_CUT_OFF = "The answer reached its length limit. Say “continue” for more."
_OUT_OF_STEPS = "I stopped here after too many steps."


@dataclass(frozen=True)
class Result:
    text: str
    remark: str = ""
    written: str = ""  # the text without its list of pages
    pages: tuple[str, ...] = ()


class ToolLoop:
    def __init__(
        self, model: Model, tier: Tier, toolbox: Toolbox, show: Callable[[str], None]
    ) -> None:
        self._model, self._tier, self._toolbox, self._show = model, tier, toolbox, show
        self._steps: list[Json] = []  # append-only: a thinking block is bound to all before it
        self._blocks: list[Json] = []
        self._written = ""
        self.has_acted = False

    async def run(self, prompt: Prompt) -> Result:
        was_empty = False
        for step in range(1, MOST_STEPS + 1):
            prompt, reply = await self._call(prompt, may_use_tools=step < MOST_STEPS)
            self._written = self._with(reply)
            self._blocks += reply.blocks.values()
            match reply.stop_reason:
                case "refusal":
                    raise NoAnswer(Obstacle.REFUSED)
                case "max_tokens" | "model_context_window_exceeded":
                    return self._result(_CUT_OFF)
                case "tool_use" if reply.tool_calls:
                    await self._use_tools(reply)
                case "pause_turn" if reply.content:
                    self._steps.append({"role": "assistant", "content": reply.content})
                case _ if not self._written and not was_empty:
                    was_empty = True
                case _:
                    return self._result()
        return self._result(_OUT_OF_STEPS)

    async def _call(self, prompt: Prompt, may_use_tools: bool) -> tuple[Prompt, Reply]:
        if len(self._steps) > 2:  # a turn that goes on reads its prompt again and again
            prompt = replace(prompt, is_cached=True)
        request, ticket = prompt.request(), self._toolbox.ticket
        request["messages"] += self._steps
        if tools := self._toolbox.definitions:
            request["tools"] = tools
            request |= {} if may_use_tools else {"tool_choice": {"type": "none"}}
        try:
            return prompt, await self._model.call(ticket, self._tier, request, self._on_text)
        except WebRefused:
            if not self._toolbox.server_tools or self._steps:
                raise
            self._toolbox.server_tools = ()
            return await self._call(prompt, may_use_tools)
        except NoAnswer as failure:
            if failure.obstacle is not Obstacle.TOO_LONG or prompt.shortened() == prompt:
                raise
        self._steps, self._written = [], ""  # their thinking was bound to the longer prompt
        self._blocks = []
        self._toolbox.start_over()
        return await self._call(prompt.shortened(), may_use_tools)

    async def _use_tools(self, reply: Reply) -> None:
        self.has_acted = True
        results = [await self._toolbox.use(call) for call in reply.tool_calls]
        self._steps.append({"role": "assistant", "content": reply.content})
        self._steps.append({"role": "user", "content": results})

    def _on_text(self, reply: Reply) -> None:
        self._show(self._with(reply))
        if reply.blocks:
            self._toolbox.show_activity(activity := web_activity([*reply.blocks.values()][-1]))
            if activity:
                self.has_acted = True
                self._toolbox.heard("web")

    def _with(self, reply: Reply) -> str:
        return f"{self._written}\n\n{reply.text}".strip()

    def _result(self, remark: str = "") -> Result:
        if not self._written:
            raise NoAnswer(Obstacle.EMPTY)
        pages = sources(self._blocks)
        listed = "\n".join(["\n\nSources:", *pages]) if pages else ""
        return Result(self._written + listed, remark, self._written, tuple(pages))
