"""The supervisor's rules, with shell scripts for children."""

import asyncio
import re
import subprocess
import sys

from tests.bench.waiting import until
from tests.deployed.commands import bare_environment

SUPERVISE = """
from metabot.programs import Program, put_away
from metabot.supervisor import supervise
scripts = {"crashes": "exit 1", "misconfigured": "exit 78"}
supervise([Program(n, ["/bin/sh", "-c", s], put_away({}, None), 0) for n, s in scripts.items()])
"""


async def test_it_backs_off_and_leaves_a_misconfigured_service_down(tmp_path):
    log = tmp_path / "log"
    with log.open("w") as output:
        supervisor = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", SUPERVISE),
            env=bare_environment(),
            stdin=subprocess.DEVNULL,
            stderr=output,
        )
    try:
        await until(lambda: log.read_text().count("event=died") >= 3)
    finally:
        supervisor.terminate()
    assert await supervisor.wait() == 0
    assert re.findall(r"crashes .*restart_in=(\S+)", log.read_text())[:3] == ["0.5", "1.0", "2.0"]
    assert re.findall(r"event=(\w+) instance=misconfigured", log.read_text()) == ["needs_owner"]
