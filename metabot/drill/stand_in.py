"""All of the copy's outside: a scripted model, and a Telegram where nobody writes."""

import asyncio
import json
import re
import socket
from typing import Any

from aiohttp import web

Json = dict[str, Any]

PORT = 8000  # in Compose
BETWEEN_RESULTS = " ¦ "
SMALL_TALK = "This is a drill."
_SCRIPT = re.compile(r"Drill: (\[.*\])")
_POLL_SECONDS = 20


def goal_for(calls: list[Json]) -> str:
    """For this goal the model makes `calls`, and then repeats what they returned."""
    return f"Drill: {json.dumps(calls)}"


def serve(listener: socket.socket) -> None:
    app = web.Application(client_max_size=2**25)
    app.router.add_post("/v1/messages", _model)
    app.router.add_post("/bot{token}/{method}", _telegram)
    web.run_app(app, sock=listener, print=None, access_log=None)


async def _telegram(request: web.Request) -> web.Response:
    results = {"getMe": {"id": 1, "is_bot": True, "first_name": "Drill"}, "getUpdates": []}
    if (method := request.match_info["method"]) == "getUpdates":
        await asyncio.sleep(_POLL_SECONDS)
    return web.json_response({"ok": True, "result": results.get(method, True)})


async def _model(request: web.Request) -> web.Response:
    blocks = _answer((await request.json())["messages"][-1]["content"])
    reason = "tool_use" if blocks[0]["type"] == "tool_use" else "end_turn"
    events: list[Json] = [{"type": "message_start", "message": {"usage": {"input_tokens": 1}}}]
    for index, block in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    usage = {"output_tokens": 1}
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage})
    events.append({"type": "message_stop"})
    text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return web.Response(text=text, content_type="text/event-stream")


def _answer(heard: str | list[Json]) -> list[Json]:
    if isinstance(heard, list) and heard[0]["type"] == "tool_result":
        results = (" ".join(str(block.get("content")).split())[:250] for block in heard)
        return [{"type": "text", "text": BETWEEN_RESULTS.join(results)}]
    if isinstance(heard, str) and (script := _SCRIPT.search(heard)):
        calls = enumerate(json.loads(script[1]))
        return [{"type": "tool_use", "id": f"toolu_{number}", **call} for number, call in calls]
    return [{"type": "text", "text": SMALL_TALK}]
