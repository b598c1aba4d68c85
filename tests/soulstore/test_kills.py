"""The real soulstore process, killed at random points while it writes."""

import asyncio
import json
import os
import random
import shutil
import sys
from collections import Counter
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

import pytest

from services.soulstore.integrity.verify import verify
from services.soulstore.vault.journal import Journal
from shared.clock import Clock
from shared.messages.base import OWNER, Chat, Exchange, Person, Said
from shared.messages.integrity import SetName, TakeSnapshot
from shared.messages.memory import Remember
from shared.messages.soul import RecordExchange
from shared.streams import SOUL_COMMANDS, SOUL_NOTICES, Service, dead_letters
from tests.bench.souls import open_soul
from tests.bench.waiting import until


def commands(number):
    said = (Said(id=number, text=f"question {number}"),)
    where = {"at": Clock().now(), "person": Person(id=OWNER), "chat": Chat(id=1)}
    yield RecordExchange(exchange=Exchange(id=f"turn-{number}", said=said, reply="so", **where))
    yield Remember(id=f"fact-{number}", scope=OWNER, text=f"fact-{number}", replaces=None)
    yield SetName(id=f"name-{number}", text=f"Name {number}")
    yield TakeSnapshot()


@asynccontextmanager
async def killed_afterwards(deployment):
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "services.soulstore",
        cwd=Path(__file__).parents[2],
        env={"PATH": os.defpath, "METABOT_LOG_LEVEL": "warning", **deployment.environment},
        stdout=asyncio.subprocess.DEVNULL,
    )
    try:
        yield
    finally:
        process.kill()
        await process.wait()


def written(root, scratch):
    """How often each command is in the soul. A copy is opened, so recovery is left to the bot."""
    shutil.copytree(root, scratch, ignore=shutil.ignore_patterns(".index"))
    for state in scratch.rglob("[!.]*.json"):
        if ".staging" not in state.parts:
            json.loads(state.read_bytes())
    with open_soul(scratch, Clock()) as soul:
        report = verify(soul)
        assert report.ok, str(report)
        logs = [name for name in soul.vault.seals if name.endswith(".jsonl")]
        lines = [json.loads(line) for name in logs for line in soul.vault.lines(name)]
    shutil.rmtree(scratch)
    return Counter(e.get("command") or e.get("text") or e.get("id") for e in lines)


@pytest.mark.parametrize(
    "kills", [4, pytest.param(200, marks=[pytest.mark.soak, pytest.mark.timeout(3600)])]
)
async def test_every_acknowledged_write_survives_exactly_once(deployment, tmp_path, kills):
    bus, redis = (await deployment.connect(Service.GATEWAY)).bus, deployment.admin
    dice, numbers, sent, mid_commit = random.Random(kills), count(), [], 0
    root, scratch = deployment.home.soul, tmp_path / "scratch"

    def waiting():
        return redis.xlen(SOUL_COMMANDS.name)

    for _ in range(kills):
        async with killed_afterwards(deployment):
            await until(lambda: not waiting(), timeout=60)
            batch = [command for _ in range(6) for command in commands(next(numbers))]
            async with bus.transaction() as transaction:
                for command in batch:
                    transaction.publish(SOUL_COMMANDS, command)
            sent += batch
            await until(lambda batch=batch: waiting() < len(batch), timeout=60)
            await asyncio.sleep(dice.uniform(0, 0.05))
        mid_commit += Journal(root).is_open()
        acknowledged, found = sent[: len(sent) - waiting()], written(root, scratch)
        assert {found[each.id] for each in acknowledged if hasattr(each, "id")} == {1}

    async with killed_afterwards(deployment):
        await until(lambda: not waiting(), timeout=60)
    found = written(root, scratch)
    assert {found[each.id] for each in sent if hasattr(each, "id")} == {1}
    assert redis.xlen(SOUL_NOTICES.name) == redis.xlen(dead_letters(Service.SOULSTORE)) == 0
    assert not any(b"from outside" in path.read_bytes() for path in (root / "ledger").iterdir())
    print(f"{kills} kills, {mid_commit} inside a commit, {len(sent)} commands")
