"""The tools of a turn. Whatever goes wrong in one becomes a result that the model can read."""

import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import structlog
from pydantic import BaseModel, ValidationError

from shared.bus import NoReply
from shared.messages.base import Handling, Hearsay
from shared.model.reply import Json
from shared.runtime import Runtime
from shared.tickets import Ticket, TicketClosed
from shared.tokens import clip

log = structlog.get_logger()

RESULT_TOKENS = 9000


class ToolFailed(Exception):
    """Its text goes to the model."""


@dataclass(frozen=True)
class Use:
    """One call of a tool."""

    toolbox: "Toolbox"
    id: str  # the same if the turn is run again and makes the same call, so it need not act twice

    @property
    def ticket(self) -> Ticket:
        return self.toolbox.ticket

    @property
    def runtime(self) -> Runtime:
        return self.toolbox.runtime


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any, Use], Awaitable[str]]
    activity: str = ""  # what the person sees meanwhile, such as "searching"
    acts: bool = False  # it changes something, so a turn that is run again is told of it
    hearsay: Hearsay | None = None  # its results hold words that are not the person's
    schema: Json | None = None  # for the model, in place of that of `arguments`

    @property
    def definition(self) -> Json:
        schema = self.schema or _lean_schema(self.arguments)
        return {"name": self.name, "description": self.description, "input_schema": schema}


@lru_cache  # some tools are made anew for each turn, and a schema takes a millisecond
def _lean_schema(arguments: type[BaseModel]) -> Json:
    """Every prompt pays for a definition, and these parts tell the model nothing."""
    schema = arguments.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.update(part.pop("anyOf", [{}])[0])
        part.pop("title", None)
        part.pop("default", None)
    return schema


async def _nothing(*_: object) -> None:
    pass


@dataclass
class Toolbox:
    tools: Sequence[Tool]
    ticket: Ticket
    runtime: Runtime
    server_tools: Sequence[Json] = ()  # those that the model's own server runs
    show_activity: Callable[[str], None] = lambda _: None
    after_act: Callable[[Tool, BaseModel, str], Awaitable[None]] = _nothing
    _made: Counter[str] = field(default_factory=Counter)
    _worked: dict[str, bool] = field(default_factory=dict)  # the last time, by tool

    @property
    def definitions(self) -> list[Json]:
        return [*(tool.definition for tool in self.tools), *self.server_tools]

    @property
    def handling(self) -> Handling:
        failed = tuple(name for name, worked in self._worked.items() if not worked)
        return Handling(tools=tuple(self._worked), failed=failed, hearsay=self.ticket.hearsay)

    def heard(self, hearsay: Hearsay) -> None:
        """From here on, the model cannot pass a fact off as the person's own word."""
        self.ticket = self.ticket.model_copy(update={"hearsay": self.ticket.hearsay or hearsay})

    def start_over(self) -> None:
        """The model has lost sight of its calls, so one that it makes again is no new one."""
        self._made.clear()

    async def use(self, call: Json) -> Json:
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        try:
            text = await self.run(self.tools, call["name"], call["input"])
        except ToolFailed as failure:
            return result | {"content": clip(str(failure), RESULT_TOKENS), "is_error": True}
        return result | {"content": clip(text, RESULT_TOKENS) if text.strip() else "[no output]"}

    async def run(self, among: Sequence[Tool], name: str, given: Json) -> str:
        tool = next((tool for tool in among if tool.name == name), None)
        if tool is None:
            raise ToolFailed("There is no such tool.")
        self._worked[name] = False
        try:
            arguments = tool.arguments.model_validate(given)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolFailed("; ".join(problems)) from None
        log.info("tool", name=tool.name)
        self.show_activity(tool.activity)
        try:
            text = await tool.run(arguments, Use(self, self._id_of(tool, arguments)))
        except (ToolFailed, TicketClosed):
            raise
        except NoReply:
            raise ToolFailed("The service behind this tool is not answering.") from None
        except Exception:
            log.exception("tool_failed", name=tool.name)
            raise ToolFailed("The tool failed.") from None
        finally:
            self.show_activity("")
            if tool.hearsay:
                self.heard(tool.hearsay)
        self._worked[name] = True
        if tool.acts:
            await self.after_act(tool, arguments, text)
        return text

    def _id_of(self, tool: Tool, arguments: BaseModel) -> str:
        call = f"{self.ticket.occasion or self.ticket.id} {tool.name} {arguments!r}"
        self._made[call] += 1
        return hashlib.sha256(ascii((call, self._made[call])).encode()).hexdigest()[:16]
