"""Every hog here is bounded, so that a broken limit fails a test and not the machine."""

import asyncio
from contextlib import AsyncExitStack

import psutil
import pytest

from services.sandbox.runner import Job
from shared.tasks import side_task
from tests.bench.waiting import until

HOLD = "python -c 'import time; held = b\"x\" * 40 * 2**20; time.sleep(20)'"
NAMELESS = """
import tempfile, time
files = [tempfile.TemporaryFile(buffering=0) for _ in range(8)]
[file.write(bytes(2**20)) for file in files]
time.sleep(20)
"""
DEEP = "import os\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')"
HOPPER = """
import os, time
end = time.monotonic() + 20
os.write(1, b"hopping")
while time.monotonic() < end and not os.fork():
    os.setsid()
"""


def sh(script, **options):
    return Job(("sh", "-c", script), **{"seconds": 20} | options)


@pytest.mark.parametrize(
    ("ending", "job"),
    [
        ("time", sh("trap '' TERM; sleep 20", seconds=0.2)),
        ("memory", sh(f"for _ in 1 2 3; do (setsid {HOLD} &); done; sleep 20", memory_mb=100)),
        ("memory", sh("for _ in $(seq 100); do sleep 20 & done; wait")),
        ("disk", sh("head -c 8M /dev/zero > big", disk_mb=4)),
        ("disk", sh("for n in 1 2 3; do head -c 2M /dev/zero > ~/$n; done; sleep 20", disk_mb=4)),
        ("disk", Job(("python", "-c", NAMELESS), disk_mb=4)),
        ("disk", Job(("python", "a"), {"a": NAMELESS.encode()}, disk_mb=4, forked=True)),
        ("disk", Job(("python", "-c", DEEP))),
        ("disk", sh("seq 2100 | xargs touch")),
        ("disk", sh("truncate -s 17M too-large-to-send")),
    ],
)
async def test_a_hog_ends_at_its_limit_and_leaves_nothing(runner, jobs, ending, job):
    result = await runner.run(job)
    assert (result.ending, result.status, result.changes) == (ending, None, ())
    assert list(jobs.iterdir()) == []


async def test_a_job_within_its_limits_is_left_alone(runner):
    script = "cat; timeout 0.2 " + HOLD + "; echo $? >&2; touch new; kill -USR1 $$"
    result = await runner.run(sh(script, stdin=b"in ", memory_mb=100, wants_changes=False))
    assert (result.ending, result.status, result.output) == ("exited", -10, "in 124\n")
    assert result.changes == ()


async def test_long_output_loses_its_middle(runner):
    result = await runner.run(sh(r"printf 'first\377'; yes | head -c 5M; printf last"))
    assert result.output.startswith("first\N{REPLACEMENT CHARACTER}y")
    assert result.output.endswith("y\nlast")
    assert "bytes left out" in result.output
    assert len(result.output) < 101_000


async def test_no_descendant_outlives_the_job(runner):
    script = 'setsid sleep 20 & echo $!; (sh -c "sleep 20 & echo \\$!"); python -c "$(cat)"'
    result = await runner.run(sh(script, stdin=HOPPER.encode()))
    *pids, hopped = result.output.split()
    assert (result.status, len(pids), hopped) == (0, 2, "hopping")
    assert not any(psutil.pid_exists(int(pid)) for pid in pids)


async def test_cancelling_kills_the_job(runner, jobs):
    async with side_task(runner.run(sh("setsid sleep 20 & echo $! > pid; wait"))):
        pid = await until(lambda: "".join(each.read_text() for each in jobs.glob("*/work/pid")))
    await until(lambda: not list(jobs.iterdir()), 10)
    assert not psutil.pid_exists(int(pid))


async def test_long_jobs_leave_room_for_short_ones(runner):
    async with AsyncExitStack() as stack:
        gates = [
            await stack.enter_async_context(side_task(runner.run(sh("sleep 60", seconds=60))))
            for _ in range(6)
        ]
        await asyncio.sleep(0)
        results = await asyncio.gather(*(runner.run(sh(f"echo {n}")) for n in range(8)))
        assert [int(result.output) for result in results] == list(range(8))
        assert not any(gate.done() for gate in gates)
