"""The stand-in Claude, as the real SDK meets it."""

import asyncio
from typing import Literal

import anthropic
import pytest
from pydantic import BaseModel

from tests.bench.claude import API_KEY, Break, Call, Claude, Fail, Say
from tests.bench.loopback import serve
from tests.bench.waiting import until

HELLO = {"role": "user", "content": "hello"}
REQUEST = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [HELLO]}
TOOLS = [{"name": "look", "input_schema": {"type": "object"}}]


class Verdict(BaseModel):
    tier: Literal["light", "standard", "deep"]


@pytest.fixture
def claude():
    return Claude()


@pytest.fixture
async def client(claude):
    async with (
        serve(claude.app) as url,
        anthropic.AsyncAnthropic(api_key=API_KEY, base_url=url, max_retries=0) as client,
    ):
        yield client


async def ask(client, **changes):
    async with client.messages.stream(**REQUEST | changes) as stream:
        return await stream.get_final_message()


def assistant(content):
    return {"role": "assistant", "content": content}


async def test_a_classifier_leaves_the_script_alone(claude, client):
    claude.script(Say("scripted\n\n words "))
    verdict = await client.messages.parse(**REQUEST, output_format=Verdict)
    assert verdict.parsed_output.tier == "standard"
    assert (await ask(client)).content[0].text == "scripted\n\n words "
    assert (await ask(client)).content[0].text == "echo: hello"
    assert [request.cancelled for request in claude.answers] == [False, False]


async def test_a_tool_turn_needs_its_thinking_and_its_prompt_unchanged(claude, client):
    claude.script(Call("look", {"at": "sky"}, text="Looking", also=[("look", {"at": "sea"})]))
    content = (await ask(client, tools=TOOLS)).content
    results = [{"type": "tool_result", "tool_use_id": u.id, "content": "blue"} for u in content[2:]]
    turn = [HELLO, assistant(content), {"role": "user", "content": results}]
    thoughtless = [HELLO, assistant(content[1:]), turn[2]]
    cached = [TOOLS[0] | {"cache_control": {"type": "ephemeral"}}]

    assert (await ask(client, tools=cached, messages=turn)).content[0].text == "echo: blue"
    await ask(client, system="New", messages=[*thoughtless, assistant("Blue."), HELLO])
    with pytest.raises(anthropic.BadRequestError, match="signature"):
        await ask(client, tools=TOOLS, messages=turn, system="New")
    with pytest.raises(anthropic.BadRequestError, match="running tool turn"):
        await ask(client, tools=TOOLS, messages=thoughtless)


async def test_the_oldest_thinking_may_go_but_not_one_between(claude, client):
    claude.always, messages = Say("yes", thinking="hm"), [HELLO]
    for _ in range(3):
        messages += [assistant((await ask(client, messages=messages)).content), HELLO]

    await ask(client, messages=[HELLO, assistant("yes"), *messages[2:]])
    with pytest.raises(anthropic.BadRequestError, match="signature"):
        await ask(client, messages=[*messages[:3], assistant("yes"), *messages[4:]])


async def test_resuming_a_pause_is_no_prefill(claude, client):
    claude.script(Say("so far", thinking="hm", stop_reason="pause_turn"))
    await ask(client, messages=[HELLO, assistant((await ask(client)).content)])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"extra_body": {"temperature": 0}}, "temperature"),
        ({"messages": [HELLO, assistant("Well")]}, "prefill"),
        ({"thinking": {"type": "enabled", "budget_tokens": 1024}}, "budget_tokens"),
        ({"thinking": {"type": "disabled"}}, "disabled"),
        ({"tools": TOOLS, "tool_choice": {"type": "any"}}, "tool_choice"),
        ({"model": "claude-sonnet-4-5"}, "not_found_error"),
        ({"system": "long " * 1000}, "prompt is too long"),
    ],
)
async def test_it_refuses_what_the_real_one_refuses(claude, client, changes, reason):
    claude.context_limit = 1000
    with pytest.raises(anthropic.APIStatusError, match=reason):
        await ask(client, **changes)
    assert len(claude.refused) == 1


async def test_models_report_their_lifecycle(client):
    assert "claude-sonnet-4-5" not in [model.id async for model in client.models.list()]
    retired = [model.id async for model in client.models.list(lifecycle=["retired"])]
    assert retired == ["claude-sonnet-4-5"]


async def test_scripted_faults_look_like_the_real_ones(claude, client):
    claude.script(Fail(429, retry_after=3), Break("error"), Break("cut"), Break("eof"))
    with pytest.raises(anthropic.RateLimitError):
        await ask(client)
    with pytest.raises(anthropic.APIStatusError, match="overloaded_error"):
        await ask(client)
    with pytest.raises(anthropic.APIConnectionError):
        await ask(client)
    assert (await ask(client)).stop_reason is None
    assert not any(request.refused or request.cancelled for request in claude.requests)


@pytest.mark.parametrize("step", [Say("one two three", hold=asyncio.Event()), Break("stall")])
async def test_hanging_up_early_is_noticed(claude, client, step):
    claude.script(step)
    async with client.messages.stream(**REQUEST) as stream:
        await anext(stream.text_stream)
    await until(lambda: claude.requests[0].cancelled)


async def test_a_repeated_prefix_is_read_from_the_cache(client):
    system = [{"type": "text", "text": "x" * 5000, "cache_control": {"type": "ephemeral"}}]
    first, second = [(await ask(client, system=system)).usage for _ in range(2)]
    assert second.cache_read_input_tokens == first.cache_creation_input_tokens > 0
