"""The Messages API's responses: errors, and a message as server-sent events."""

import asyncio
import json
import re
from collections.abc import Iterator

from aiohttp import web

from tests.bench.claude_steps import Fail, Json

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_WORD = re.compile(r"\s*\S+|\s+")
_WORDS_BEFORE_HOLD = 2
OVERLOADED = Fail(529, message="Overloaded")


def error_body(failure: Fail) -> Json:
    kind = failure.type or _ERROR_TYPES.get(failure.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": failure.message}}


def error_response(failure: Fail) -> web.Response:
    headers = {} if failure.retry_after is None else {"retry-after": f"{failure.retry_after:g}"}
    return web.json_response(error_body(failure), status=failure.status, headers=headers)


def opening_events(message: Json) -> list[Json]:
    """All events of a message up to the last piece of its content."""
    usage = message["usage"] | {"output_tokens": 1}
    head = message | {"content": [], "stop_reason": None, "usage": usage}
    events: list[Json] = [{"type": "message_start", "message": head}, {"type": "ping"}]
    for index, block in enumerate(message["content"]):
        if index:
            events.append({"type": "content_block_stop", "index": index - 1})
        events += [event | {"index": index} for event in _block_events(block)]
    return events


def closing_events(message: Json) -> list[Json]:
    count = len(message["content"])
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return [
        *([{"type": "content_block_stop", "index": count - 1}] if count else []),
        {"type": "message_delta", "delta": stop, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def hold_point(events: list[Json]) -> int:
    """How many events go out before a hold: up to a result from the web, else through the first
    words, or all if it has none."""
    for index, event in enumerate(events):
        if event.get("content_block", {}).get("type", "").startswith("web_"):
            return index
    words = [index for index, event in enumerate(events) if _is_word(event)]
    return words[:_WORDS_BEFORE_HOLD][-1] + 1 if words else len(events)


async def send(response: web.StreamResponse, events: list[Json], pace: float = 0) -> None:
    unsent = ""
    for event in events:
        unsent += f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
        if pace and _is_word(event):
            await response.write(unsent.encode())
            unsent = ""
            await asyncio.sleep(pace)
    if unsent:
        await response.write(unsent.encode())


def _is_word(event: Json) -> bool:
    return event.get("delta", {}).get("type") == "text_delta"


def _block_events(block: Json) -> Iterator[Json]:
    if block["type"] == "text":
        empty: Json = {"text": ""} | ({"citations": []} if "citations" in block else {})
        deltas = [{"type": "text_delta", "text": word} for word in _WORD.findall(block["text"])]
        deltas += [{"type": "citations_delta", "citation": c} for c in block.get("citations", ())]
    elif block["type"].startswith("web_"):
        empty, deltas = {}, []
    elif block["type"] == "thinking":
        empty = {"thinking": "", "signature": ""}
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
    else:
        empty, arguments = {"input": {}}, json.dumps(block["input"])
        halves = arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
    yield {"type": "content_block_start", "content_block": block | empty}
    for delta in deltas:
        yield {"type": "content_block_delta", "delta": delta}
