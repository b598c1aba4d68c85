"""The soul of the Compose stack outlives its volumes."""

import os
import shutil

import pytest

from tests.bench.waiting import until
from tests.deployed.stack import ON_COMPOSE, SERVICES

pytestmark = [*ON_COMPOSE, pytest.mark.soak]  # tests/cli has the short case, without Docker

AN_ORDINARY_USER = 4321


async def test_the_daily_backup_brings_the_soul_back_after_down_v(stack):
    async def soul(*arguments):
        result = await stack.metabot("soul", *arguments)
        assert result.status == 0, result.out + result.err
        return result.out

    stack.environment["EDITOR"] = """sed -i.old 's/"growth_summary": "/&Has met a heron./'"""
    await stack.ask("/remember I keep a heron")
    await stack.ask("/todo feed the heron")
    await soul("edit", "identity.json")
    fingerprint = (await soul("verify")).splitlines()[-1]
    await soul("export", "soul.zip")

    user, folder = os.getuid() or AN_ORDINARY_USER, stack.folder / "backups"
    stack.compose("stop", "soulstore")
    shutil.rmtree(folder)  # today's may be older than the edit, and Docker is to make the folder
    os.chown(stack.folder / "docker-compose.yml", user, -1)
    stack.up()
    (daily,) = await until(lambda: list(folder.glob("soul-*-daily.zip")), 60)
    assert (folder.stat().st_uid, folder.stat().st_mode & 0o707) == (user, 0o700)
    assert daily.stat().st_mode & 0o004

    stack.compose("down", "--volumes", "init", "redis", *SERVICES)
    assert stack.docker("volume", "ls", "--quiet", "--filter", f"name={stack.project}") == ""
    try:
        assert fingerprint in await soul("import", f"backups/{daily.name}")
    finally:
        stack.up()
    assert "I keep a heron" in await stack.ask("/memory")  # from the owner, who need not pair again
    assert "Done: feed the heron" in await stack.ask("/done all")

    assert "./backups/soul-" in await soul("import", "soul.zip", "--replace")
    assert fingerprint in await soul("verify")
