"""Calls pass through, and end when nobody wants them."""

import asyncio

import anthropic
import pytest
from aiohttp import web

from shared.messages.spend import Refusal
from tests.bench.claude import API_KEY, Break, Call, Fail, Say
from tests.bench.waiting import until
from tests.egress.rig import REQUEST, refusal


def upstream(handler):
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    return app


async def test_words_arrive_while_the_model_still_writes(egress):
    egress.claude.script(Say("one two three", hold=(hold := asyncio.Event())))
    async with egress.stream() as stream:
        assert await anext(stream.text_stream) == "one"
        hold.set()
        assert await stream.get_final_text() == "one two three"


async def test_a_whole_answer_passes_and_the_key_replaces_the_ticket(egress):
    ticket = egress.ticket()
    answer = await egress.client(ticket).messages.create(**REQUEST)
    assert answer.content[0].text == "echo: hi"
    (seen,) = egress.claude.requests
    assert seen.body == REQUEST
    assert seen.headers["authorization"] == f"Bearer {API_KEY}"
    assert ticket not in str(seen.headers)


async def test_a_tool_loop_keeps_its_thinking_valid(egress):
    tools = [{"name": "look", "input_schema": {"type": "object"}}]
    egress.claude.script(Call("look", {"source": {"type": "url"}, "q": "牙醫"}))
    first = await egress.ask(tools=tools)
    result = {"type": "tool_result", "tool_use_id": first.content[-1].id, "content": "seen"}
    more = [{"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
    second = await egress.ask(tools=tools, messages=REQUEST["messages"] + more)
    assert second.content[0].text == "echo: seen"


async def test_an_upstream_error_passes_without_the_key_and_costs_nothing(egress):
    egress.claude.script(Fail(429, message=f"slow down, {API_KEY}", retry_after=7))
    with pytest.raises(anthropic.RateLimitError) as caught:
        await egress.ask()
    assert caught.value.response.headers["retry-after"] == "7"
    assert caught.value.body["error"]["message"] == "slow down, [secret]"
    assert (await egress.report()).by_model == ()


async def test_an_error_event_passes_without_the_key_and_costs_nothing(rig):
    async def fail(_):
        event = f'event: error\ndata: {{"type":"error","error":{{"message":"{API_KEY}"}}}}\n\n'
        return web.Response(text=event, content_type="text/event-stream")

    await rig.start(upstream(fail))
    with pytest.raises(anthropic.APIStatusError) as caught:
        await rig.ask()
    assert caught.value.body["error"]["message"] == "[secret]"
    assert await rig.spent() == 0


async def test_an_unreachable_model_is_a_free_502(rig):
    await rig.start(ANTHROPIC_BASE_URL="http://127.0.0.1:1")
    assert await refusal(rig.ask()) == (502, "api_error")
    assert await rig.spent() == 0


async def test_a_redirect_is_not_followed(rig):
    paths = []

    async def redirect(request):
        paths.append(request.path)
        raise web.HTTPTemporaryRedirect("/elsewhere")

    await rig.start(upstream(redirect))
    assert await refusal(rig.ask()) == (502, "api_error")
    assert paths == ["/v1/messages"]


async def test_a_local_model_needs_no_key_and_keeps_its_connection(rig):
    seen = []

    async def answer(request):
        seen.append((request.transport, request.headers.get("authorization")))
        return web.json_response({"content": [{"type": "text", "text": "hello"}]})

    await rig.start(upstream(answer), ANTHROPIC_API_KEY="")
    for _ in range(2):
        await rig.client().messages.create(**REQUEST)
    assert seen == [(seen[0][0], None)] * 2
    assert await rig.spent() > 0  # it reported no usage, which does not make it free


async def test_a_cut_stream_does_not_pass_for_a_whole_one(egress):
    egress.claude.script(Break("cut"))
    with pytest.raises(anthropic.APIConnectionError):
        await egress.ask()
    assert await egress.spent() > 0


@pytest.mark.parametrize("stream", [True, False])
async def test_hanging_up_ends_the_call_upstream(egress, stream):
    egress.claude.script(Say("one two three", hold=asyncio.Event()))
    call = egress.ask() if stream else egress.client().messages.create(**REQUEST)
    task = asyncio.create_task(call)
    await until(lambda: egress.claude.requests and egress.claude.requests[0].held)
    task.cancel()
    await until(lambda: egress.claude.requests[0].cancelled)
    await until(egress.spent)


async def test_closing_the_ticket_ends_the_call_upstream(egress):
    egress.claude.script(Say("one two three", hold=asyncio.Event()))
    async with egress.stream(ticket := egress.ticket()) as stream:
        egress.close_ticket(ticket)
        await until(lambda: egress.claude.requests[0].cancelled)
        with pytest.raises(anthropic.APIConnectionError):
            await stream.get_final_message()


async def test_a_ticket_that_closes_before_the_first_byte_is_named(egress):
    egress.claude.script(Say("late", delay=600))
    call = asyncio.create_task(egress.ask(ticket := egress.ticket()))
    await until(lambda: egress.claude.requests)
    egress.close_ticket(ticket)
    assert await refusal(call) == (403, Refusal.NO_TICKET)


async def test_calls_go_through_the_proxy_without_showing_it_the_key(rig, monkeypatch):
    asked = []

    async def refuse_the_tunnel(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse_the_tunnel, "127.0.0.1") as proxy:
        address = f"http://me:word@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        monkeypatch.setattr("services.egress.upstream.proxy_for", lambda _: address)
        await rig.start(ANTHROPIC_BASE_URL="https://127.0.0.1:1")
        assert await refusal(rig.ask()) == (502, "api_error")
    assert asked[0].startswith("CONNECT 127.0.0.1:1 ")
    assert "proxy-authorization: basic" in asked[0].lower()
    assert API_KEY not in asked[0]
    assert await rig.spent() == 0
