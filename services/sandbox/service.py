"""Wires the sandbox together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

import structlog

from services.sandbox.jobs import Jobs
from services.sandbox.plugins.handlers import serving_plugins
from services.sandbox.runner import Runner
from services.sandbox.workspaces.handlers import serve_workspaces
from shared import streams
from shared.messages.sandbox import CONFINEMENT_KEY
from shared.runtime import Runtime

log = structlog.get_logger()


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    bus, runner = runtime.bus, await Runner.tried(runtime.settings)
    if runner.obstacle:
        log.warning("cannot_confine", because=runner.obstacle)
    await bus.redis.set(CONFINEMENT_KEY, runner.obstacle or "")

    bus.subscribe(streams.JOBS, Jobs(bus.redis, runner).on_run, limit=2)
    serve_workspaces(runtime, runner)
    spare = nullcontext() if runner.obstacle else runner.wardens.one_ahead()
    async with spare, serving_plugins(runtime, runner), bus.consuming():
        yield
