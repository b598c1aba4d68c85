"""What release 0.1.0 stored opens whole.

That release wrote `data/home-0.1.0.zip`: the soul, a daily archive, egress's and guardian's files,
and a DUMP of each key in Redis. It was paused, and stopped in the middle of an answer.
"""

import json
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.bench.bot import GUEST, OWNER
from tests.deployed.commands import Operator

STORED = Path(__file__).with_name("data") / "home-0.1.0.zip"
STOPPED_AT = datetime(2027, 1, 4, 19, 40, tzinfo=UTC)


@pytest.fixture
def stored():
    with ZipFile(STORED) as archive:
        yield archive


async def test_the_bot_goes_on_where_the_release_stopped(unstarted, stored):
    bot, deployment = unstarted, unstarted.deployment
    stored.extractall(deployment.home.root)
    for key, dump in json.loads(stored.read("redis.json")).items():
        deployment.admin.restore(key, 0, bytes.fromhex(dump))
    bot.clock.set(STOPPED_AT)
    for user in (OWNER, *[GUEST] * 20):  # the updates that the release had taken
        bot.telegram.say(user, "This was answered already")
    del bot.environment["METABOT_OWNER_ID"], bot.environment["METABOT_ALLOWED_USERS"]
    await deployment.start("soulstore", "guardian", "egress", "cognition", "gateway")

    await bot.hears("echo: Are you still there")
    await bot.hears("echo: And this one waits")
    assert "The heron nests behind the old mill" in bot.prompt
    assert "I began on a winter evening" in bot.prompt
    assert bot.texts(GUEST) == []
    expected = {
        "/soul": ["I am Ember", "Keep promises", "is sealed", "Every file matches my ledger"],
        "/memory": ["tea with lemon", "我住在台北"],
        "/snapshots": ["2027-01-04"],
        "/cost": ["of $2.50", "claude-sonnet-5-6: $0.0024, 2 calls"],
        "/status": ["because you paused me", "Soul: intact", "Dead letters: 0"],
        "/model": ["light"],
    }
    for command, parts in expected.items():
        await bot.idle()
        answer = await bot.ask(command)
        assert [part for part in parts if part not in answer] == [], answer
    await bot.idle()
    assert "updates" not in await bot.ask("/status")  # it does not count itself as queued
    assert "I play the oboe" in await bot.ask("/memory", GUEST)
    for name in ("facts.jsonl", "conversations/2027-01.jsonl", "ledger/000001.jsonl"):
        assert (bot.soul / name).read_bytes().startswith(stored.read(f"soul/{name}"))


async def test_its_daily_archive_restores(stored, tmp_path):
    (name,) = (name for name in stored.namelist() if name.startswith("backups/"))
    operator = Operator(tmp_path, {"METABOT_HOME": str(tmp_path / "home")})
    imported = await operator.metabot("soul", "import", stored.extract(name, tmp_path))
    assert "Imported Ember" in imported.out, imported.err
    for name in ("genesis.md", "genesis-seal.json", "facts.jsonl", "conversations/2027-01.jsonl"):
        assert (tmp_path / "home/soul" / name).read_bytes() == stored.read(f"soul/{name}")
