"""A server as the rest of egress sees it: with deadlines, within limits and without secrets."""

import asyncio
import importlib
import json
import re
from collections.abc import Coroutine
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import structlog

from shared.clock import Clock
from shared.mcp_setting import McpServer
from shared.messages.mcp import CALL_SECONDS, LIST_SECONDS, OUTCOME_UNKNOWN, Listing, McpTool, Stage
from shared.proxy import proxy_for
from shared.tasks import side_task
from shared.tokens import clip

if TYPE_CHECKING:
    from services.egress.mcp.session import Session

log = structlog.get_logger()

T = TypeVar("T")

_TOOL_NAME = re.compile(r"[\w./:-]{1,128}", re.ASCII)  # it stands in the owner's question
_SCHEMA_CHARACTERS = 20_000
_RESULT_TOKENS, _DESCRIPTION_TOKENS, _PROBLEM_TOKENS = 8000, 600, 100
_LISTING_KEPT = timedelta(minutes=1)


class Server:
    def __init__(self, listed: McpServer, clock: Clock) -> None:
        self.name, self._listed, self._clock = listed.name, listed, clock
        self._proxy, self._secrets = proxy_for(listed.url), listed.secrets()
        self._last: tuple[datetime, Listing] | None = None

    async def recent_listing(self) -> Listing:
        if self._last and timedelta() <= self._clock.now() - self._last[0] < _LISTING_KEPT:
            return self._last[1]
        return await self.listing()

    async def listing(self) -> Listing:
        self._last, session = None, await self._session()
        try:
            tools = await self._within(LIST_SECONDS, session.tools())
        except Exception as error:
            return Listing(problem=self._problem(session, error))
        listing = Listing(tools=tuple(self._cleaned(tool) for tool in tools if _is_usable(tool)))
        self._last = self._clock.now(), listing
        return listing

    async def call(self, tool: str, arguments: dict[str, Any]) -> Stage:
        session, problem = await self._session(), ""
        try:
            await self._within(CALL_SECONDS, session.call(tool, arguments))
        except Exception as error:
            problem = self._problem(session, error)
        if not session.result:
            outcome = OUTCOME_UNKNOWN if session.has_sent else "The call was not made."
            return Stage(name="failed", text=f"{problem} {outcome}")
        text, is_error = session.result
        whole = self._scrub(text)
        shown = clip(whole, _RESULT_TOKENS)
        if shown != whole:
            shown += f"\n[cut off: the whole has {len(whole):,} characters]"
        return Stage(name="failed" if is_error else "done", text=shown)

    async def _session(self) -> "Session":
        # The import takes a second, for which the answers that egress relays must not wait.
        module = await asyncio.to_thread(importlib.import_module, "services.egress.mcp.session")
        session: Session = module.Session(self._listed, self._proxy)
        return session

    async def _within(self, seconds: float, work: Coroutine[Any, Any, T]) -> T:
        """Unlike `asyncio.timeout`, it also cuts short the SDK's farewell to a silent server."""
        async with side_task(work) as task, side_task(self._clock.sleep(seconds)) as timer:
            await asyncio.wait([task, timer], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise TimeoutError
            return task.result()

    def _problem(self, session: "Session", error: Exception) -> str:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        log.warning("mcp_failed", server=self.name, error=type(error).__name__)
        said = clip(self._scrub(session.explain(error)), _PROBLEM_TOKENS)
        return f"The MCP server {self.name} {said}."

    def _cleaned(self, tool: McpTool) -> McpTool:
        parts = self._scrub(tool.model_dump())
        return McpTool(**parts | {"description": clip(parts["description"], _DESCRIPTION_TOKENS)})

    def _scrub(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._scrub(key): self._scrub(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrub(item) for item in value]
        if isinstance(value, str):
            for secret in self._secrets:
                value = value.replace(secret, "[secret]")
        return value


def _is_usable(tool: McpTool) -> bool:
    fits = len(json.dumps(tool.input_schema)) <= _SCHEMA_CHARACTERS
    return fits and bool(_TOOL_NAME.fullmatch(tool.name))
