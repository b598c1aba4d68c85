"""Compares a soul folder with its ledger."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from os.path import lexists
from pathlib import Path

from shared.soul_format.layout import names_in
from shared.soul_format.ledger import ACCEPTED, BROKEN, BrokenLedger, Entry, Ledger
from shared.soul_format.seals import Seal, is_log, seal_on_disk

LAST_ENTRY_CHANGED = "the ledger's last entry was changed"


class Change(StrEnum):
    CHANGED = "was changed"
    SHORTENED = "was shortened"
    MISSING = "is missing"
    ADDED = "was added"
    UNREADABLE = "is not an ordinary, readable file"


def change_in(root: Path, name: str, sealed: Seal | None) -> Change | None:
    if not lexists(root / name):
        return Change.MISSING if sealed else None
    found = seal_on_disk(root / name)
    if found is None:
        return Change.UNREADABLE
    if sealed is None:
        return Change.ADDED
    if found == sealed:
        return None
    return Change.SHORTENED if is_log(name) and found.size < sealed.size else Change.CHANGED


def changes_in(root: Path, seals: Mapping[str, Seal]) -> dict[str, Change]:
    """Hashes every file."""
    names = sorted({*seals, *names_in(root)})
    return {name: change for name in names if (change := change_in(root, name, seals.get(name)))}


@dataclass(frozen=True)
class Segment:
    """What one file of the ledger says by itself."""

    name: str
    first: Entry | None
    seq: int
    head: str
    damage: str | None

    @classmethod
    def read(cls, path: Path) -> "Segment":
        ledger, name, first, damage = Ledger(path.parent), f"ledger/{path.name}", None, None
        try:
            entries = ledger.replay(path, trust_start=True)
            first = next(entries).model_copy(update={"files": {}})
            deque(entries, maxlen=0)
        except BrokenLedger as error:
            damage = str(error)
        except (OSError, StopIteration):
            damage = f"{name} is empty or unreadable"
        return cls(name, first, ledger.seq, ledger.head, damage)


def breaks_in(segments: Sequence[Segment]) -> list[str]:
    """What is wrong with the chain, since the owner last accepted damage to it."""
    found: list[str] = []
    seq, head = 0, ""
    for segment in segments:
        first = segment.first
        if first and first.action == ACCEPTED:
            found.clear()
        elif first and first.action == BROKEN:
            found.append(first.note or "the ledger was broken")
        elif first and (first.seq, first.prev) != (seq + 1, head):
            found.append(f"the chain breaks before {segment.name}")
        found += [segment.damage] if segment.damage else []
        seq, head = segment.seq, segment.head
    return list(dict.fromkeys(found))
