"""Where plugins come from: the stock ones, under the live release's, under the owner's."""

from dataclasses import replace
from pathlib import Path

from services.sandbox.plugins.files import Folder, Origin, Source, source_of
from shared.releases import Overlay, Release
from shared.runtime import Runtime
from shared.shell import PLUGINS, ROOT, stock_id


class Sources:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._stock = Folder(ROOT / PLUGINS, Origin.STOCK).look()
        self._owners = Folder(runtime.home.plugins, Origin.OWNER)
        self._release: Release | None = None
        self._evolved: dict[str, Source | None] = {}  # None: deleted

    async def look(self) -> dict[str, Source]:
        """By name, in order of precedence."""
        await self._follow_release()
        shipped = {source.name: source for source in self._stock} | self._evolved
        found = {name: source for name, source in shipped.items() if source}
        for source in self._owners.look():
            below = found.get(source.name)
            found[source.name] = replace(source, replaces=below.origin) if below else source
        ranked = sorted(found.values(), key=lambda s: (list(Origin).index(s.origin), s.name))
        return {source.name: source for source in ranked}

    async def _follow_release(self) -> None:
        release = self._runtime.standing.current.release
        if release == self._release:
            return
        self._release, self._evolved = None, {}
        if release is None or release.stock != stock_id():
            return
        if stored := await self._runtime.bus.redis.get(release.key):  # else at the next look
            for path, text in Overlay.model_validate_json(stored).under(PLUGINS).items():
                name = Path(path).stem
                source = None if text is None else source_of(name, Origin.EVOLVED, text.encode())
                self._evolved[name] = source
            self._release = release
