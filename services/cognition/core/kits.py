"""Rare tools. A prompt pays for one line a kit, and the model opens a kit when it needs it.

The tools of a request cannot change while the model is thinking, so a kit's go through `use_tool`.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from shared.messages.base import Hearsay
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.tokens import estimate_tokens

_OPEN, _USE = prompt(__file__, "open_kit_tool"), prompt(__file__, "use_tool_tool")
_WHOLE_KIT_TOKENS = 3000


@dataclass(frozen=True)
class Kit:
    name: str
    summary: str
    tools: Callable[[Use], Awaitable[Sequence[Tool]]]  # it may raise `ToolFailed`
    hearsay: Hearsay | None = None  # someone else wrote its descriptions


class ToOpen(BaseModel):
    kit: str
    tool: str | None = None


class ToUse(BaseModel):
    kit: str
    tool: str
    arguments: dict[str, Any] = {}


def tools_to_reach(kits: Sequence[Kit]) -> tuple[Tool, ...]:
    async def tools_of(name: str, use: Use) -> Sequence[Tool]:
        if not (kit := next((kit for kit in kits if kit.name == name), None)):
            raise ToolFailed("There is no such kit.")
        if kit.hearsay:
            use.toolbox.heard(kit.hearsay)
        return await kit.tools(use)

    async def open_kit(wanted: ToOpen, use: Use) -> str:
        tools = await tools_of(wanted.kit, use)
        shown = [tool.definition for tool in tools if wanted.tool in (None, tool.name)]
        whole = json.dumps(shown, ensure_ascii=False)
        if shown and (wanted.tool or estimate_tokens(whole) <= _WHOLE_KIT_TOKENS):
            return whole
        lines = (f"{tool.name}: {' '.join(tool.description.split())[:100]}" for tool in tools)
        return "\n".join(["Open the kit again with one of these as `tool`:", *lines])

    async def use_tool(wanted: ToUse, use: Use) -> str:
        return await use.toolbox.run(await tools_of(wanted.kit, use), wanted.tool, wanted.arguments)

    if not kits:
        return ()
    listed = "\n".join(f"{kit.name}: {kit.summary}" for kit in kits)
    return (
        Tool("open_kit", f"{_OPEN}\n{listed}", ToOpen, open_kit),
        Tool("use_tool", _USE, ToUse, use_tool),
    )
