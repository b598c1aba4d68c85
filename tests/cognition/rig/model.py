"""A scripted model behind the SDK's HTTP client."""

import asyncio
import json
import secrets
from dataclasses import dataclass

import httpx2

from shared.messages.spend import CALL_HEADER

_MOST_CALLS = 200


@dataclass(frozen=True)
class Step:
    blocks: tuple[dict, ...]
    stop: str | None  # None: the stream breaks off
    pace: float = 0  # seconds before each word


@dataclass(frozen=True)
class Fail:
    status: int
    type: str = "api_error"
    message: str = "No."


def say(text, stop="end_turn", pace=0):
    return Step(({"type": "text", "text": text},), stop, pace)


def use(tool, *first, **arguments):
    """`first` are the blocks that come before the call."""
    call = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(4)}", "name": tool}
    return Step((*first, call | {"input": arguments}), "tool_use")


@dataclass(frozen=True)
class Call:
    body: dict
    ticket: str

    @property
    def system(self):
        return _text_of(self.body.get("system", ""))

    @property
    def messages(self):
        return [(each["role"], _text_of(each["content"])) for each in self.body["messages"]]

    @property
    def text(self):
        return "\n".join([self.system, *(text for _, text in self.messages)])

    @property
    def tools(self):
        """Those that the model may use."""
        is_barred = self.body.get("tool_choice") == {"type": "none"}
        return set() if is_barred else {tool["name"] for tool in self.body.get("tools", ())}

    @property
    def results(self):
        """Of tools, by the id of their call."""
        blocks = (block for each in self.body["messages"] for block in _blocks(each["content"]))
        return {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}


class ScriptedModel:
    """The script is for the calls that speak in character, so a feature may make other calls."""

    def __init__(self, chapter_zero):
        self._chapter_zero, self._steps = chapter_zero, [say("Hello.")]
        self.calls, self.router_calls, self._mark = [], [], None
        self.verdict = say('{"tier": "standard"}')

    def script(self, *steps):
        """The last step repeats. A step may be a function from the `Call` to a step."""
        self._steps = list(steps)

    def for_calls_with(self, words):
        """Let the script answer calls that hold `words`, in character or not."""
        self._mark = words

    def http_client(self, **_):
        return httpx2.AsyncClient(transport=httpx2.MockTransport(self._respond))

    def _respond(self, request):
        ticket = request.headers["authorization"].removeprefix("Bearer ")
        step = self._step_for(Call(json.loads(request.content), ticket), request.headers)
        if isinstance(step, Fail):
            error = {"type": step.type, "message": step.message}
            return httpx2.Response(step.status, json={"type": "error", "error": error})
        headers = {"content-type": "text/event-stream"}
        return httpx2.Response(200, headers=headers, content=_stream(step))

    def _step_for(self, call, headers):
        if headers[CALL_HEADER] == "router":
            self.router_calls.append(call)
            return self.verdict
        if self._chapter_zero not in call.system and not (self._mark and self._mark in call.text):
            return say("This call had no Chapter 0 in its system prompt.")
        self.calls.append(call)
        if len(self.calls) > _MOST_CALLS:
            return Fail(400, message="This turn would never end.")
        step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        return step(call) if callable(step) else step


async def _stream(step):
    yield _event("message_start", message={"role": "assistant", "content": []})
    for index, block in enumerate(step.blocks):
        empty, deltas = _pieces(block)
        yield _event("content_block_start", index=index, content_block=block | empty)
        for delta in deltas:
            await asyncio.sleep(step.pace)
            yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    if step.stop:
        yield _event("message_delta", delta={"stop_reason": step.stop})
        yield _event("message_stop")


def _pieces(block):
    if block["type"] == "text":
        first, *rest = block["text"].split(" ")
        words = [first, *(f" {word}" for word in rest)]
        return {"text": ""}, [{"type": "text_delta", "text": word} for word in words]
    if block["type"] == "tool_use":
        arguments = json.dumps(block["input"])
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
    return {}, []


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text_of(content):
    return "\n".join(block["text"] for block in _blocks(content) if block["type"] == "text")
