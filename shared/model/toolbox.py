"""The tools of a turn. Whatever goes wrong in one becomes a result that the model can read."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import structlog
from pydantic import BaseModel, ValidationError

from shared.bus import NoReply
from shared.model.reply import Json
from shared.runtime import Runtime
from shared.tickets import Ticket
from shared.tokens import clip

log = structlog.get_logger()

RESULT_TOKENS = 9000


class ToolFailed(Exception):
    """Its text goes to the model."""


@dataclass(frozen=True)
class Tool:
    """A turn whose worker died runs again, so `run` must be safe to repeat within a ticket."""

    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any, Ticket, Runtime], Awaitable[str]]

    @cached_property
    def definition(self) -> Json:
        schema = self.arguments.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            # Every prompt pays for a definition, and these tell the model nothing.
            part.update(part.pop("anyOf", [{}])[0])
            part.pop("title", None)
            part.pop("default", None)
        return {"name": self.name, "description": self.description, "input_schema": schema}


@dataclass(frozen=True)
class Toolbox:
    tools: Sequence[Tool]
    ticket: Ticket
    runtime: Runtime

    async def use(self, call: Json) -> Json:
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        try:
            return result | {"content": clip(await self._run(call), RESULT_TOKENS)}
        except ToolFailed as failure:
            return result | {"content": str(failure), "is_error": True}

    async def _run(self, call: Json) -> str:
        tool = next((tool for tool in self.tools if tool.name == call["name"]), None)
        if tool is None:
            raise ToolFailed("There is no such tool.")
        try:
            arguments = tool.arguments.model_validate(call["input"])
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolFailed("; ".join(problems)) from None
        log.info("tool", name=tool.name)
        try:
            return await tool.run(arguments, self.ticket, self.runtime)
        except ToolFailed:
            raise
        except NoReply:
            raise ToolFailed("The service behind this tool is not answering.") from None
        except Exception:
            log.exception("tool_failed", name=tool.name)
            raise ToolFailed("The tool failed.") from None
