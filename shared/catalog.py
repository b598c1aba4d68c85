"""What plugins offer just now."""

import asyncio
import time

from shared.key_watch import KeyWatch
from shared.messages.plugins import PLUGINS_KEY, Catalog
from shared.messages.sandbox import CONFINEMENT_KEY
from shared.runtime import Runtime

_LOOK_EVERY_SECONDS = 0.1


class CatalogWatch(KeyWatch[Catalog]):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime, PLUGINS_KEY, Catalog())
        self._expected_until = time.monotonic() + runtime.bus.patience.pulse_every

    async def wait_for_sandbox(self) -> None:
        """Only just after a start, when a sandbox that has run here before may be starting too."""
        while not self.sandbox_lives and time.monotonic() < self._expected_until:
            await self.refresh()
            if self.sandbox_lives or await self._runtime.bus.redis.get(CONFINEMENT_KEY) is None:
                return
            await asyncio.sleep(_LOOK_EVERY_SECONDS)

    @property
    def sandbox_lives(self) -> bool:
        return self._stored is not None

    @property
    def runs_jobs(self) -> bool:
        return self.sandbox_lives and self.last_seen.runs_jobs
