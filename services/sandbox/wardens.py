"""Starts the wardens. One is started ahead of its job, since that takes longer than most jobs."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from shared.settings import Settings
from shared.shell import ROOT
from shared.tasks import side_task

_COMMAND = (sys.executable, "-P", "-u", "-m", "services.sandbox.warden")
_PASSED_ON = ("PATH", "HOME", "LD_LIBRARY_PATH")
_HEAD_START_SECONDS = 0.1  # a quick job does not share the processor with the next warden's start


class Wardens:
    """Each serves one job, and knows nothing of it until it gets the order."""

    def __init__(self, settings: Settings) -> None:
        passed_on = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        self._environment = passed_on | {
            "PYTHONPATH": str(ROOT),
            "METABOT_HOME": str(settings.home),
        }
        self._spare: Process | None = None
        self._spare_is_due, self._starting_spare = asyncio.Event(), asyncio.Lock()

    @asynccontextmanager
    async def one_ahead(self) -> AsyncIterator[None]:
        try:
            async with side_task(self._keep_a_spare()):
                yield
        finally:
            if spare := await self._take_spare():
                await _dismiss(spare)

    @asynccontextmanager
    async def hired(self) -> AsyncIterator[Process]:
        """Leaving the block kills its job, if that still runs, and waits for the warden's end."""
        warden = await self._take_spare() or await self._start()
        timer = asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, self._spare_is_due.set)
        try:
            yield warden
        finally:
            timer.cancel()
            self._spare_is_due.set()
            await _dismiss(warden)

    async def _take_spare(self) -> Process | None:
        async with self._starting_spare:
            spare, self._spare = self._spare, None
        return spare if spare and spare.returncode is None else None

    async def _keep_a_spare(self) -> None:
        while True:
            self._spare_is_due.clear()
            async with self._starting_spare:
                with suppress(OSError):  # the next job starts its own
                    self._spare = self._spare or await self._start()
            await self._spare_is_due.wait()

    async def _start(self) -> Process:
        return await asyncio.create_subprocess_exec(
            *_COMMAND,
            env=self._environment,
            stdin=PIPE,
            stdout=PIPE,
            start_new_session=True,  # it outlives a kill of the service's group, to end the job
        )


async def _dismiss(warden: Process) -> None:
    assert warden.stdin
    warden.stdin.close()
    await warden.communicate()
