"""Which files of a soul folder the ledger accounts for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

GENESIS = "genesis.md"
IDENTITY = "identity.json"
VITALS = "vitals.json"
MILESTONES = "milestones.json"
CORE = GENESIS, IDENTITY, VITALS, MILESTONES  # in the fingerprint's order

SKILLS = "skills"
LEDGER = "ledger"
SET_ASIDE = "set-aside"
VERIFIED = ".verified"
STAGING = ".staging"
JOURNAL = f"{STAGING}/journal.json"  # empty, unless a write is under way

Stamp = tuple[int, int, int, int]


def names_in(root: Path) -> list[str]:
    """All but the ledger, what was set aside, and names with a leading dot. No link is followed."""
    return sorted(_walk(str(root), ""))


def _walk(folder: str, prefix: str) -> Iterator[str]:
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            if entry.name.startswith(".") or name in (LEDGER, SET_ASIDE):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, f"{name}/")
            else:
                yield name


def stamp_of(path: Path | str) -> Stamp | None:
    """Tells without reading whether a file was touched: no program can set the change time."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
