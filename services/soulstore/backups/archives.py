"""The backups folder: what is in it, what is added and what is rotated away."""

import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile, ZipFile, ZipInfo

from services.soulstore.backups.drafts import DRAFT, drafted
from services.soulstore.backups.manifest import SOUL
from services.soulstore.backups.packing import Survey, pack
from services.soulstore.backups.shell import Shell
from services.soulstore.memory.records import ID
from services.soulstore.reminders.book import REMINDERS
from shared.soul_format.layout import LEDGER
from shared.soul_format.seals import is_log

KEPT = 7
Occasion = Literal["daily", "export", "replaced"]

# In Compose the host's user reads what another uid wrote. The folder keeps everyone else out.
_READABLE = 0o644
_ABANDONED_SECONDS = 3600


def archives(folder: Path, lineage: str = "*", occasion: str = "*") -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"soul-*-{lineage}-{occasion}.zip"))


def has_daily(folder: Path, lineage: str, day: date) -> bool:
    return any(f"-{day}T" in path.name for path in archives(folder, lineage, "daily"))


def add(folder: Path, surveyed: Survey, occasion: Occasion, shell: Shell | None = None) -> Path:
    """A soul rotates only its own archives, so one born after a wipe leaves the real ones alone."""
    folder.mkdir(mode=0o700, exist_ok=True)
    _remove_abandoned_drafts(folder)
    moment = f"{surveyed.manifest.created:%Y-%m-%dT%H%M%S}"
    path = folder / f"soul-{moment}-{surveyed.lineage}-{occasion}.zip"
    with drafted(path, _READABLE) as file:
        pack(surveyed, file, shell)
    others = [each for each in archives(folder, surveyed.lineage, occasion) if each != path]
    surplus = {"daily": others[: 1 - KEPT], "export": others, "replaced": []}
    for old in surplus[occasion]:
        old.unlink(missing_ok=True)
    return path


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{DRAFT}*.zip"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def holding(folder: Path, ids: Iterable[str]) -> tuple[str, ...]:
    """The archives that hold any of these records or facts, or cannot be shown not to."""
    search = _Search({each.encode() for each in ids})
    return tuple(path.name for path in sorted(folder.glob("*.zip")) if search.may_be_in(path))


class _Search:
    """Most logs are the same in every archive, and are read in only one."""

    def __init__(self, ids: set[bytes]) -> None:
        self._ids = ids
        self._found: dict[tuple[str, int, int], bool] = {}

    def may_be_in(self, path: Path) -> bool:
        try:
            with ZipFile(path) as archive:
                files = (each for each in archive.infolist() if _has_records(each.filename))
                return any(self._is_in(archive, each) for each in files)
        except FileNotFoundError:  # rotated away just now
            return False
        except (OSError, BadZipFile, zlib.error, EOFError, RuntimeError):
            return True

    def _is_in(self, archive: ZipFile, file: ZipInfo) -> bool:
        if (content := (file.filename, file.file_size, file.CRC)) not in self._found:
            with archive.open(file) as log:
                pieces = iter(lambda: log.read(2**20) + log.readline(), b"")
                self._found[content] = any(not self._ids.isdisjoint(ID.findall(x)) for x in pieces)
        return self._found[content]


def _has_records(name: str) -> bool:
    is_ledger = name.startswith(f"{SOUL}/{LEDGER}/")
    return (is_log(name) and not is_ledger) or name == f"{SOUL}/{REMINDERS}"
