"""What may not leave."""

import json

import aiohttp
import pytest

from services.egress.errors import Refused
from services.egress.screening import screen
from services.egress.upstream import require_key
from shared.messages.spend import Refusal
from shared.proxy import proxy_for
from shared.runtime import CannotStart
from shared.settings import Settings
from tests.egress.rig import REQUEST, SONNET, refusal

BY_URL = {"type": "image", "source": {"type": "url", "url": "http://127.0.0.1:1/a.png"}}
TOOL = {"name": "look", "input_schema": {"type": "object"}}


def saying(*blocks):
    return {"messages": [{"role": "user", "content": list(blocks)}]}


FORBIDDEN = {
    "speed": {"speed": "fast"},
    "service tier": {"service_tier": "auto"},
    "region": {"inference_geo": "us"},
    "container": {"container": "c"},
    "MCP servers": {"mcp_servers": []},
    "another model": {"model": "claude-haiku-4-5"},
    "model of the wrong type": {"model": [SONNET]},
    "negative length": {"max_tokens": -1},
    "length as text": {"max_tokens": "9"},
    "output option": {"output_config": {"task_budget": 1}},
    "server tool": {"tools": [{"type": "web_search_20260318", "name": "web_search"}]},
    "tool called from code": {"tools": [TOOL | {"allowed_callers": ["code_execution"]}]},
    "tools that are no list": {"tools": 5},
    "message option": {"messages": [{"role": "user", "content": "hi", "tools": []}]},
    "unknown block": saying({"type": "container_upload", "file_id": "f"}),
    "URL": saying(BY_URL),
    "file": saying({"type": "document", "source": {"type": "file", "file_id": "f"}}),
    "URL in a result": saying({"type": "tool_result", "tool_use_id": "t", "content": [BY_URL]}),
    "URL in a document": saying(
        {"type": "document", "source": {"type": "content", "content": [BY_URL]}}
    ),
    "URL in the system prompt": {"system": [BY_URL]},
}


async def send(egress, body, method="POST", path="/v1/messages"):
    headers = {"authorization": f"Bearer {egress.ticket()}", "anthropic-version": "2026-10-21"}
    async with aiohttp.request(method, egress.url + path, data=body, headers=headers) as response:
        return response.status, response.headers.get("x-should-retry")


async def test_unknown_fields_tools_models_and_sources_are_refused(egress):
    for name, changes in FORBIDDEN.items():
        assert await refusal(egress.ask(extra_body=changes)) == (403, Refusal.NOT_ALLOWED), name
    assert not egress.claude.requests


async def test_other_paths_methods_and_bodies_are_refused(egress):
    body = json.dumps(REQUEST)
    assert await send(egress, body, path="/v1/messages/batches") == (403, "false")
    assert await send(egress, body, method="PUT") == (403, "false")
    for broken in ("", "[]", "{", "[" * 10_000, b"\xff"):
        assert await send(egress, broken) == (403, "false")
    assert not egress.claude.requests


async def test_the_body_that_was_checked_is_the_one_that_leaves(egress):
    twice = '{"model": "claude-fable-5-2", ' + json.dumps(REQUEST)[1:]
    assert await send(egress, twice) == (200, None)
    assert b"fable" not in screen(twice.encode(), [SONNET], lambda _: ()).encode(1)


async def test_unknown_headers_stay_behind_and_an_unknown_beta_is_refused(egress):
    await egress.ask(extra_headers={"anthropic-workspace-id": "other"})
    assert "anthropic-workspace-id" not in egress.claude.requests[0].headers
    call = egress.ask(extra_headers={"anthropic-beta": "fast-mode"})
    assert await refusal(call) == (403, Refusal.NOT_ALLOWED)


async def test_only_an_open_ticket_is_a_key(egress):
    closed, late = egress.ticket(), egress.ticket()
    egress.close_ticket(closed)
    egress.deployment.clock.advance(3601)
    for ticket in ("unknown", closed, late):
        assert await refusal(egress.ask(ticket)) == (403, Refusal.NO_TICKET)
    assert not egress.claude.requests


async def test_a_photo_is_priced_as_a_picture_and_not_as_text(egress):
    photo = {"type": "base64", "media_type": "image/png", "data": "A" * 3_000_000}
    await egress.ask(egress.ticket(cap_usd=0.25), **saying({"type": "image", "source": photo}))
    assert egress.claude.requests[0].body["max_tokens"] == REQUEST["max_tokens"]


def test_anthropic_itself_needs_a_key():
    with pytest.raises(Refused) as caught:
        require_key(Settings())
    assert (caught.value.status, caught.value.kind) == (403, Refusal.NO_KEY)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://api.anthropic.com", "http://127.0.0.1:3128"),
        ("https://llm.example.test", None),
        ("https://127.0.0.1:8080", None),
        ("https://[::1]:8080", None),
        ("https://192.168.1.20", None),
        ("https://host.docker.internal:8080", None),
        ("https://ollama:11434", None),
    ],
)
def test_the_proxy_is_used_except_for_local_and_listed_hosts(monkeypatch, url, expected):
    monkeypatch.setenv("https_proxy", "127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", "example.test")
    assert proxy_for(url) == expected


def test_a_socks_proxy_is_named_as_the_problem(monkeypatch):
    monkeypatch.setenv("https_proxy", "socks5://127.0.0.1:1080")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(CannotStart, match="HTTPS_PROXY"):
        proxy_for("https://api.anthropic.com")
