"""A stand-in Messages API that follows a script and refuses what the real one refuses."""

import asyncio
import itertools
import json
import math
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from aiohttp import web

from tests.bench import claude_wire as wire
from tests.bench.claude_request import Request
from tests.bench.claude_rules import InvalidRequest, Json, blocks, check, output_format
from tests.bench.claude_steps import Break, Browse, Call, Fail, Say, Step
from tests.bench.claude_thinking import Notary
from tests.bench.claude_web import browsed
from tests.bench.prompt_cache import PromptCache, measure
from tests.bench.schema_instance import minimal

if TYPE_CHECKING:
    from shared.clock import Clock

__all__ = ["API_KEY", "Break", "Browse", "Call", "Claude", "Fail", "Request", "Say", "Step"]

API_KEY = "sk-ant-api03-bench-stand-in"
CHARS_PER_TOKEN = 4
MODELS = {
    "claude-opus-5-6": "active",
    "claude-sonnet-5-6": "active",
    "claude-haiku-5-5": "active",
    "claude-haiku-4-5": "active",
    "claude-opus-4-5": "deprecated",
    "claude-sonnet-4-5": "retired",
}
Behaviour = Step | Callable[[Request], Step | None] | None


class Claude:
    """Serve `app`. An ordinary request gets the script's next step, or `always`, or an echo."""

    def __init__(self, clock: "Clock | None" = None) -> None:
        self.requests: list[Request] = []
        self.always: Behaviour = None
        self.verdict: Json | Behaviour = None  # the answer to structured-output requests
        self.models = dict(MODELS)  # lifecycle by id
        self.context_limit = 1_000_000  # tokens
        self.cache = PromptCache(now=(lambda: clock.now().timestamp()) if clock else time.monotonic)
        self.steps: deque[Step] = deque()  # scripted and not yet used
        self.coding: deque[Step] = deque()  # the same for evolution's agent, so chat can go on
        self._notary = Notary()
        self._paused_texts: set[str] = set()
        self._ids = itertools.count(1)
        self.app = web.Application(client_max_size=32 * 2**20)
        self.app.router.add_post("/v1/messages", self._messages)
        self.app.router.add_post("/v1/messages/count_tokens", self._count_tokens)
        self.app.router.add_get("/v1/models", self._list_models)
        self.app.router.add_get("/v1/models/{id}", self._get_model)
        self.app.router.add_route("*", "/{path:.*}", self._unknown_path)

    def script(self, *steps: Step) -> None:
        self.steps.extend(steps)

    def code(self, *steps: Step) -> None:
        self.coding.extend(steps)

    @property
    def answers(self) -> list[Request]:
        return [
            request for request in self.requests if not (request.is_classifier or request.is_coding)
        ]

    @property
    def refused(self) -> list[Request]:
        return [request for request in self.requests if request.refused]

    async def _messages(self, http: web.Request) -> web.StreamResponse:
        request = await _read(http)
        self.requests.append(request)
        if refusal := self._refusal(request):
            return _refuse(request, refusal)
        step = self._next_step(request)
        try:
            await asyncio.sleep(step.delay)
            if isinstance(step, Fail):
                await _hold(request, step)
                request.error, request.finished = step.message, True
                return wire.error_response(step)
            respond = _stream if request.body.get("stream") else _respond_whole
            return await respond(http, request, step, self._compose(request, step))
        except ConnectionError:
            return web.Response()  # nobody is left to read it
        finally:
            request.cancelled = not request.finished

    def _refusal(self, request: Request, counting: bool = False) -> Fail | None:
        if refusal := _header_refusal(request.headers):
            return refusal
        if request.model and self.models.get(request.model, "retired") == "retired":
            return Fail(404, message=f"model: {request.model}")
        try:
            check(request.body, counting, resuming=self._resumes_a_pause(request.body))
            self._notary.check(request.body)
            request.size = measure(request.body)
        except InvalidRequest as error:
            return Fail(400, message=str(error))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            return Fail(400, message=f"missing or malformed field: {error}")
        tokens, limit = request.size.total // CHARS_PER_TOKEN, self.context_limit
        if tokens > limit and not counting:
            return Fail(400, message=f"prompt is too long: {tokens} tokens > {limit} maximum")
        return None

    def _resumes_a_pause(self, body: Json) -> bool:
        ending = [block for m in body.get("messages", [])[-1:] for block in blocks(m["content"])]
        return bool(ending) and ending[-1].get("text") in self._paused_texts

    def _next_step(self, request: Request) -> Step:
        if (output := output_format(request.body)) is not None:
            verdict = self.verdict(request) if callable(self.verdict) else self.verdict
            if verdict is None:
                verdict = minimal(output.get("schema", {}), "text")
            return verdict if isinstance(verdict, Step) else Say(json.dumps(verdict))
        if request.is_coding:
            return self.coding.popleft() if self.coding else Say("That is all that I can do.")
        if self.steps:
            return self.steps.popleft()
        step = self.always(request) if callable(self.always) else self.always
        return step or Say(f"echo: {request.last_user_text}")

    def _compose(self, request: Request, step: Step) -> Json:
        content = self._content(request.body, step)
        size = request.size = self.cache.account(request.body)
        written = math.ceil(_length(content) / CHARS_PER_TOKEN)
        request.usage = {
            "input_tokens": (size.total - size.cache_read - size.cache_write) // CHARS_PER_TOKEN,
            "cache_read_input_tokens": size.cache_read // CHARS_PER_TOKEN,
            "cache_creation_input_tokens": size.cache_write // CHARS_PER_TOKEN,
            "output_tokens": min(max(written, 1), request.body["max_tokens"]),
        } | step.usage
        if isinstance(step, Browse):
            counts = {"web_search_requests": int(not step.fetch), "web_fetch_requests": +step.fetch}
            request.usage["server_tool_use"] = counts
        return {
            "id": f"msg_{next(self._ids):08d}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": content,
            "stop_reason": step.stop_reason if isinstance(step, Say | Call | Browse) else None,
            "stop_sequence": None,
            "usage": request.usage,
        }

    def _content(self, body: Json, step: Step) -> list[Json]:
        if isinstance(step, Break):
            return blocks(step.after)
        if isinstance(step, Browse):
            self._paused_texts.update([step.text] * (step.stop_reason == "pause_turn"))
            return browsed(step, body, next(self._ids))
        assert isinstance(step, Say | Call), f"not a step: {step!r}"
        if step.stop_reason == "pause_turn" and step.text:
            self._paused_texts.add(step.text)
        calls = [(step.tool, step.input), *step.also] if isinstance(step, Call) else []
        uses = [
            {"type": "tool_use", "id": f"toolu_{next(self._ids):08d}", "name": name, "input": given}
            for name, given in calls
        ]
        content = blocks(step.text) + uses
        if step.thinking is None or (body.get("thinking") or {}).get("type") == "disabled":
            return content
        signature = self._notary.sign(body, step.thinking, [use["id"] for use in uses])
        return [{"type": "thinking", "thinking": step.thinking, "signature": signature}, *content]

    async def _count_tokens(self, http: web.Request) -> web.Response:
        request = await _read(http)
        if refusal := self._refusal(request, counting=True):
            self.requests.append(request)
            return _refuse(request, refusal)
        return web.json_response({"input_tokens": request.size.total // CHARS_PER_TOKEN})

    async def _list_models(self, http: web.Request) -> web.Response:
        if refusal := _header_refusal(_headers(http)):
            return wire.error_response(refusal)
        asked = ",".join(v for key, v in http.query.items() if key.startswith("lifecycle"))
        stages = asked.split(",") if asked else ["active", "deprecated"]
        names = [name for name, stage in self.models.items() if stage in stages]
        page = {"has_more": False, "first_id": None, "last_id": None}
        return web.json_response({"data": [self._describe(name) for name in names], **page})

    async def _get_model(self, http: web.Request) -> web.Response:
        name = http.match_info["id"]
        if refusal := _header_refusal(_headers(http)):
            return wire.error_response(refusal)
        if name not in self.models:
            return wire.error_response(Fail(404, message=f"model: {name}"))
        return web.json_response(self._describe(name))

    def _describe(self, name: str) -> Json:
        return {
            "type": "model",
            "id": name,
            "display_name": name,
            "created_at": "2026-01-01T00:00:00Z",
            "lifecycle": self.models[name],
            "max_input_tokens": self.context_limit,
            "max_tokens": 128_000,
        }

    async def _unknown_path(self, http: web.Request) -> web.Response:
        self.requests.append(request := await _read(http))
        return _refuse(request, Fail(404, message=f"Not found: {http.method} {http.path}"))


def _headers(http: web.Request) -> dict[str, str]:
    return {name.lower(): value for name, value in http.headers.items()}


async def _read(http: web.Request) -> Request:
    try:
        body = dict(await http.json())
    except (TypeError, ValueError):
        body = {}
    return Request(time.monotonic(), str(body.get("model", "")), body, _headers(http))


def _header_refusal(headers: dict[str, str]) -> Fail | None:
    bearer = headers.get("authorization", "").removeprefix("Bearer ")
    if API_KEY not in (headers.get("x-api-key"), bearer):
        return Fail(401, message="invalid API key")
    if "anthropic-version" not in headers:
        return Fail(400, message="anthropic-version: header is required")
    return None


def _refuse(request: Request, refusal: Fail) -> web.Response:
    request.error, request.refused, request.finished = refusal.message, True, True
    return wire.error_response(refusal)


def _length(content: list[Json]) -> int:
    return sum(len(b.get("text") or b.get("thinking") or json.dumps(b)) for b in content)


async def _hold(request: Request, step: Step) -> None:
    if step.hold:
        request.held = True
        try:
            await step.hold.wait()
        finally:
            request.held = False


async def _respond_whole(
    http: web.Request, request: Request, step: Step, message: Json
) -> web.StreamResponse:
    await _hold(request, step)
    if isinstance(step, Break):
        await _break_off(http, request, step)
        return web.Response() if step.how == "eof" else wire.error_response(wire.OVERLOADED)
    request.finished = True
    return web.json_response(message)


async def _stream(
    http: web.Request, request: Request, step: Step, message: Json
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(http)
    events = wire.opening_events(message)
    pause = wire.hold_point(events)
    await wire.send(response, events[:pause], step.pace)
    await _hold(request, step)
    await wire.send(response, events[pause:], step.pace)
    if isinstance(step, Break):
        await _break_off(http, request, step)
        ending = [wire.error_body(wire.OVERLOADED)] if step.how == "error" else []
    else:
        ending = wire.closing_events(message)
    await wire.send(response, ending)
    request.finished = True
    return response


async def _break_off(http: web.Request, request: Request, step: Break) -> None:
    request.error = f"broken off: {step.how}"
    if step.how == "stall":
        await asyncio.Future()
    request.finished = True
    if step.how == "cut" and http.transport:
        http.transport.close()
