"""What keeps a job's start short."""

import psutil
import pytest

from services.sandbox.plugins.answers import Result
from services.sandbox.plugins.jobs import answer_in, job_for
from services.sandbox.runner import Job
from shared.shell import ROOT
from shared.tasks import side_task
from tests.bench.waiting import until

NAMES_ITS_WARDEN = Job(("sh", "-c", "echo $PPID"))
SLOW_TO_IMPORT = {"dataclasses", "inspect", "traceback"}
LISTS_IMPORTS = b"""
@command("imports", "List them")
def imports(call):
    import sys
    return " ".join(sys.modules)
"""


def spares():
    """Wardens that have no job."""
    return [
        child
        for child in psutil.Process().children()
        if "services.sandbox.warden" in command_of(child) and not child.children()
    ]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


async def test_a_warden_waits_for_the_next_job_and_serves_only_that(runner):
    async with runner.wardens.one_ahead():
        for _ in range(2):
            (spare,) = await until(spares)
            assert int((await runner.run(NAMES_ITS_WARDEN)).output) == spare.pid
            assert not spare.is_running()
        (spare,) = await until(spares)
        await until(lambda: spare.status() == psutil.STATUS_SLEEPING)
    assert not spare.is_running()


async def test_a_long_job_leaves_a_spare_for_the_next(runner):
    async with runner.wardens.one_ahead():
        (first,) = await until(spares)
        async with side_task(runner.run(Job(("sleep", "60"), seconds=60))):
            await until(lambda: first.children() and spares(), 10)


async def test_a_spare_that_died_costs_no_job(runner):
    async with runner.wardens.one_ahead():
        (spare,) = await until(spares)
        spare.kill()
        await until(lambda: runner.wardens._spare.returncode)  # the loop hears of it after psutil
        assert (await runner.run(NAMES_ITS_WARDEN)).succeeded
        await until(spares)


@pytest.mark.parametrize("name", ["todo", "world_clock"])
async def test_a_call_of_a_stock_plugin_imports_nothing_slow(runner, name):
    code = (ROOT / f"plugins/{name}.py").read_bytes() + LISTS_IMPORTS
    call = {"kind": "command", "offer": "imports", "arguments": {}}
    job = job_for(name, code, call | {"now": "2027-01-01T00:00:00Z", "zone": "UTC"})
    imported = set(answer_in(await runner.run(job), Result).text.split())
    assert "shared.plugin" in imported
    assert imported & SLOW_TO_IMPORT == set()
