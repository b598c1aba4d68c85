"""Remembers which logs were hashed, so that one that nothing has touched is not read again."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from services.soulstore.vault.seals import Seal, is_log, seal_on_disk
from shared.files import replace_file

_Stamp = tuple[int, int, int, int]
_STORED = TypeAdapter(dict[str, tuple[_Stamp, Seal]])


class Hashes:
    def __init__(self, root: Path, store: Path) -> None:
        self._root, self._store = root, store
        self._known: dict[str, tuple[_Stamp, Seal]] = {}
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

    def _stamp(self, name: str) -> _Stamp | None:
        """No program can set the change time, so an edit always shows."""
        if not is_log(name):
            return None
        try:
            status = (self._root / name).lstat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
