"""Remembers the hashes of logs and skills, so that what nothing has touched is not read again."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from shared.files import replace_file
from shared.soul_format.layout import SKILLS, Stamp, stamp_of
from shared.soul_format.seals import Seal, is_log, seal_on_disk

_STORED = TypeAdapter(dict[str, tuple[Stamp, Seal]])


class Hashes:
    def __init__(self, root: Path, store: Path) -> None:
        self._root, self._store = root, store
        self._known: dict[str, tuple[Stamp, Seal]] = {}
        with suppress(OSError, ValueError):
            self._known = _STORED.validate_json(store.read_bytes())
        self._saved = dict(self._known)

    def seal(self, name: str) -> Seal | None:
        stamp = self._stamp(name)
        if (known := self._known.get(name)) and known[0] == stamp:
            return known[1]
        seal = seal_on_disk(self._root / name)
        if stamp and seal:
            self._known[name] = stamp, seal
        return seal

    def written(self, name: str, seal: Seal | None) -> None:
        stamp = self._stamp(name)
        if stamp and seal and stamp[1] == seal.size:
            self._known[name] = stamp, seal
        else:
            self._known.pop(name, None)

    def forget(self) -> None:
        self._known.clear()

    def save(self) -> None:
        if self._known != self._saved:
            with suppress(OSError):  # it only saves time
                replace_file(self._store, _STORED.dump_json(self._known))
                self._saved = dict(self._known)

    def _stamp(self, name: str) -> Stamp | None:
        return stamp_of(f"{self._root}/{name}") if is_log(name) or f"{SKILLS}/" in name else None
