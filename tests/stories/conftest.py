"""Stories run through all the real services and a real Redis, between the two stand-ins."""

import asyncio
import functools
import ssl
from datetime import UTC, datetime

import pytest

from services.evolver.gates import Finding, Gates
from shared import shell
from tests.bench.bot import stand_ins
from tests.bench.redis_server import local_redis

_one_context = functools.cache(ssl.create_default_context)


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    """Docker's port proxy would take a seventh of the stories' CPU."""
    with local_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(autouse=True)
def _roots_loaded_once(monkeypatch):
    """aiogram reads every root certificate for each bot, a twentieth of the stories' CPU."""
    monkeypatch.setattr(ssl, "create_default_context", _one_context)


@pytest.fixture
async def unstarted(deployment):
    async with stand_ins(deployment) as bot:
        yield bot
    assert [call.error for call in bot.telegram.refused] == []
    assert [request.error for request in bot.claude.refused if not bot.expects_refusals] == []


@pytest.fixture
async def bot(unstarted):
    await unstarted.start()
    return unstarted


@pytest.fixture
def held():
    """Give it to a step of the model's script, which then pauses until it is set."""
    return asyncio.Event()


@pytest.fixture
async def guarded(unstarted):
    """With guardian, at nine on a Monday morning."""
    unstarted.clock.set(datetime(2027, 3, 1, 9, tzinfo=UTC))
    await unstarted.start_guarded()
    return unstarted


@pytest.fixture
def upgrade(monkeypatch, tmp_path):
    """Puts the installed code in a folder of the test's, and returns a way to change it there."""
    for name, content in shell.stock_tree().items():
        (path := tmp_path / "installed" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    monkeypatch.setattr(shell, "ROOT", tmp_path / "installed")

    async def upgrade(bot, name, text):
        await bot.idle()
        (shell.ROOT / name).write_text(text)
        shell.stock_id.cache_clear()
        await bot.deployment.restart()

    shell.stock_id.cache_clear()
    yield upgrade
    shell.stock_id.cache_clear()


@pytest.fixture
def gates(monkeypatch, request):
    """Evolution's gates, or those named, take no time and pass everything while this is set."""

    async def passes(*_):
        await is_open.wait()
        return Finding(True, "")

    for gate in getattr(request, "param", ("prepare", "syntax", "semantics", "tests")):
        monkeypatch.setattr(Gates, gate, passes)
    (is_open := asyncio.Event()).set()
    return is_open
