"""What plugins offer just now."""

from shared.key_watch import KeyWatch
from shared.messages.plugins import PLUGINS_KEY, Catalog
from shared.runtime import Runtime


class CatalogWatch(KeyWatch[Catalog]):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime, PLUGINS_KEY, Catalog())

    @property
    def sandbox_lives(self) -> bool:
        return self._stored is not None

    @property
    def runs_jobs(self) -> bool:
        return self.sandbox_lives and self.last_seen.runs_jobs
