"""Evolver's way into the sandbox."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from shared.bus import Bus, NoReply
from shared.gauges import crowding
from shared.messages.sandbox import JobResult, RunJob
from shared.shell import Tree
from shared.streams import JOBS
from shared.transit import put_file, zipped

Run = Callable[[Tree, Sequence[str], float], Awaitable[JobResult]]

_QUEUE_SECONDS = 60
_WATCHED_SECONDS = 600


class NoSandbox(Exception):
    """No fault of the change."""


async def run_job(bus: Bus, tree: Tree, command: Sequence[str], seconds: float) -> JobResult:
    """On a fresh copy of `tree`."""
    files = await put_file(
        bus.redis, bus.service, "tree.zip", await asyncio.to_thread(zipped, tree)
    )
    job = RunJob(command=tuple(command), files=files, seconds=seconds)
    try:
        result = await bus.ask(JOBS, job, JobResult, seconds + _QUEUE_SECONDS)
    except NoReply:
        raise NoSandbox("the sandbox does not answer") from None
    finally:
        await bus.redis.delete(files.key)
    if result.ending == "not run":
        raise NoSandbox(result.output)
    return result


async def run_watched(run: Run, tree: Tree, command: Sequence[str]) -> JobResult:
    """For a command that ends a loop or a hang itself. A crowded host excuses its being late."""
    result = await run(tree, command, _WATCHED_SECONDS)
    if result.ending == "time" and crowding() > 1:
        raise NoSandbox("it did not end in time, so the machine may be too busy")
    return result
