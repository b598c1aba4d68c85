"""Jobs as evolver sends them, through the real service."""

import asyncio
import os
import sys
from contextlib import suppress

import psutil
import pytest

from services.evolver.jobs import NoSandbox, run_job
from shared.confinement import landlock
from shared.messages.sandbox import CONFINEMENT_KEY, JobResult, RunJob
from shared.shell import ROOT
from shared.streams import EVOLVER, JOBS
from shared.tasks import side_task
from shared.transit import put_file
from tests.bench.waiting import until

ODD_FILES = r"""
echo new > new; echo edited > edited; rm deleted; mkdir -p deep/er __pycache__; echo x > deep/er/x
echo cache > __pycache__/a.pyc; echo scratch > "$TMPDIR/scratch"; cp -p same copy
ln -s "$0" link; ln -s / deep/root; mkfifo fifo; rm replaced; mkdir replaced
echo x > "$(printf 'caf\351')"; echo x > "$(printf -- '-two\nlines')"
python -c 'import os; os.open("tool", os.O_CREAT, 0o755); os.open("closed", os.O_CREAT, 0)'
"""
SHADOWED = """
import pydantic, services.mine, shared.clock, sys
print(services.mine.WHO, sys.prefix)
"""


@pytest.fixture
async def bus(deployment):
    return (await deployment.connect(EVOLVER)).bus


async def test_changes_come_back_and_no_link_is_followed(deployment, bus, jobs):
    await deployment.start("sandbox")
    assert deployment.admin.get(CONFINEMENT_KEY) == b""
    tree = dict.fromkeys(("same", "edited", "deleted", "replaced"), b"\xff old")
    command = "sh", "-ec", ODD_FILES, str(deployment.home.password(EVOLVER))
    result = await run_job(bus, tree, command, 20)
    assert (result.status, result.output) == (0, "")
    assert {change.path: (change.kind, change.content) for change in result.changes} == {
        "new": ("file", b"new\n"),
        "edited": ("file", b"edited\n"),
        "copy": ("file", b"\xff old"),
        "deleted": ("deleted", b""),
        "replaced": ("deleted", b""),
        "deep/er/x": ("file", b"x\n"),
        "link": ("link", b""),
        "deep/root": ("link", b""),
        "fifo": ("special", b""),
        "caf\N{REPLACEMENT CHARACTER}": ("special", b""),
        "-two\nlines": ("file", b"x\n"),
        "tool": ("executable", b""),
        "closed": ("special" if os.getuid() else "file", b""),
    }
    await until(lambda: not list(jobs.iterdir()))


async def test_the_jobs_copy_of_the_code_comes_before_the_installed_one(deployment, bus):
    await deployment.start("sandbox")
    tree = {"services/__init__.py": b"", "services/mine.py": b"WHO = 'copy'"}
    result = await run_job(bus, tree | {"ask.py": SHADOWED.encode()}, ("python", "-m", "ask"), 20)
    assert (result.output, result.changes) == (f"copy {sys.prefix}\n", ())


async def test_a_bad_job_is_told_why(deployment, bus):
    await deployment.start("sandbox")
    for name in ("../out", "/tmp/out", "a//b"):
        with pytest.raises(NoSandbox, match="not a path inside"):
            await run_job(bus, {name: b""}, ("true",), 20)
    with pytest.raises(NoSandbox, match="could not be set up"):
        await run_job(bus, {"a": b"", "a/b": b""}, ("true",), 20)
    with pytest.raises(NoSandbox, match="command is empty"):
        await run_job(bus, {}, (), 20)
    for command in (("no-such-program",), ("echo", "\0"), ("echo", "x" * 200_000)):
        result = await run_job(bus, {}, command, 20)
        assert (result.status, result.output[:22]) == (127, "cannot run the command")
    files = await put_file(bus.redis, EVOLVER, "tree.zip", b"no zip")
    for why in ("unusable", "expired"):
        job = RunJob(command=("true",), files=files, seconds=1)
        assert why in (await bus.ask(JOBS, job, JobResult, 20)).output
        await bus.redis.delete(files.key)


async def test_without_landlock_nothing_runs_and_the_service_stays_well(
    deployment, bus, monkeypatch
):
    monkeypatch.setattr(landlock, "_OLDEST_ABI", 1000)
    await deployment.start("sandbox")
    assert b"Landlock is too old" in deployment.admin.get(CONFINEMENT_KEY)
    with pytest.raises(NoSandbox, match="Landlock is too old"):
        await run_job(bus, {}, ("true",), 20)
    assert deployment.home.health("sandbox").read_text() == "ok\n"


async def test_claiming_to_be_contained_does_not_make_it_so(deployment, bus):
    deployment.environment["METABOT_CONTAINED"] = "true"
    await deployment.start("sandbox")
    assert deployment.admin.get(CONFINEMENT_KEY)
    with pytest.raises(NoSandbox):
        await run_job(bus, {}, ("true",), 20)


async def test_no_job_outlives_a_killed_service(deployment, bus, jobs):
    service = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "services.sandbox"),
        cwd=ROOT,
        env=deployment.environment | {"PATH": os.environ["PATH"], "TMPDIR": str(jobs)},
    )

    def sleepers():
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(service.pid).children(recursive=True)
            found = [each for each in family if each.name() == "sleep"]
            return found if len(found) == 2 else None

    try:
        async with side_task(run_job(bus, {}, ("sh", "-c", "(setsid sleep 60 &); sleep 60"), 60)):
            found = await until(sleepers, 60)
    finally:
        service.kill()
        await service.wait()
    await until(lambda: not any(each.is_running() for each in found))
    await until(lambda: not any(jobs.glob("*/work/")))
