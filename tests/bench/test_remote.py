"""The stand-ins in a process of their own, steered as a container would be."""

import asyncio
import json
import sys

import anthropic
import pytest

from tests.bench.claude import API_KEY
from tests.bench.remote import Remote, RemoteError
from tests.bench.server import PORTS
from tests.bench.waiting import until


@pytest.fixture
async def urls(pytestconfig, monkeypatch):
    monkeypatch.chdir(pytestconfig.rootpath)
    free_ports = [f"--{name}-port=0" for name in PORTS]
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "tests.bench.server", *free_ports, stdout=asyncio.subprocess.PIPE
    )
    try:
        yield json.loads(await server.stdout.readline())
    finally:
        server.terminate()
        await server.wait()


async def test_the_command_line_acts_and_reports_mistakes(urls):
    remote = Remote(urls["control"], through=[sys.executable, "-m", "tests.bench.remote"])
    message_id = await remote.say(1, "你好")
    (update,) = await remote.call("pending")
    assert (update["message"]["message_id"], update["message"]["text"]) == (message_id, "你好")
    with pytest.raises(RemoteError, match="no button"):
        await remote.tap(1, "Yes")


async def test_a_held_answer_goes_on_when_released(urls):
    remote = Remote(urls["control"])
    await remote.script({"say": "one two three", "hold": "first"})

    async def held():
        return any(request["held"] for request in await remote.answers())

    async with anthropic.AsyncAnthropic(api_key=API_KEY, base_url=urls["claude"]) as client:
        question = [{"role": "user", "content": "count"}]
        asking = client.messages.create(model="claude-haiku-5-5", max_tokens=9, messages=question)
        answer = asyncio.create_task(asking)
        await until(held)
        await remote.release("first")
        assert (await answer).content[0].text == "one two three"
    assert await remote.refused() == []
