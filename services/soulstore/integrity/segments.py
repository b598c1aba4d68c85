"""Remembers what each segment of the ledger said, so that a start does not reread the years."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from shared.files import replace_file
from shared.soul_format.audit import Segment
from shared.soul_format.layout import LEDGER, VERIFIED, Stamp, stamp_of
from shared.soul_format.ledger import Ledger

_STORED = TypeAdapter(dict[str, tuple[Stamp | None, Segment]])


class Segments:
    def __init__(self, root: Path) -> None:
        self._ledger, self._store = Ledger(root / LEDGER), root / VERIFIED / ".segments"
        self._known: dict[str, tuple[Stamp | None, Segment]] = {}
        with suppress(OSError, ValueError):
            self._known = _STORED.validate_json(self._store.read_bytes())

    def read(self) -> list[Segment]:
        """Needs no lock: a segment that moves while it is read is read again next time."""
        paths, before = self._ledger.segments(), dict(self._known)
        for path in paths:
            stamp, known = stamp_of(path), before.get(path.name)
            if known is None or known[0] != stamp:
                self._known[path.name] = stamp, Segment.read(path)
        if any(self._known[path.name] is not before.get(path.name) for path in paths[:-1]):
            with suppress(OSError):  # it only saves time
                replace_file(self._store, _STORED.dump_json(dict(self._known)))
        return [self._known[path.name][1] for path in paths]
