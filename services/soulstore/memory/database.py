"""The index's SQLite file: opening it, and leaving nothing of what was deleted."""

import fcntl
import os
import shutil
import sqlite3
import unicodedata
import zlib
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from services.soulstore.memory.search import terms
from shared.files import locked

_FILE, _SCRUB = "memory.sqlite", "scrub"
_SCHEMA = (Path(__file__).parent / "schema.sql").read_text()
_VERSION = zlib.crc32(f"{_SCHEMA}{terms.RECIPE}{unicodedata.unidata_version}".encode()) >> 1


def connect(folder: Path) -> sqlite3.Connection:
    """What is damaged, of another version or half scrubbed gives way to an empty database."""
    if not has_abandoned_scrub(folder):
        try:
            return _open(folder)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise  # the disk's fault, and not the index's
    return emptied(folder)


def emptied(folder: Path) -> sqlite3.Connection:
    shutil.rmtree(folder)
    return _open(folder)


class Scrub:
    """A copy takes the file's place: even `secure_delete` leaves bytes in pages that it split.

    It is begun before anything is deleted. Should the process die before it is closed, the next
    one finds its folder unlocked, and starts from nothing.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._own = folder, folder / _SCRUB
        self._draft, self._clean = self._own / "draft.sqlite", self._own / "clean.sqlite"
        self._is_copied = False
        self._own.mkdir()
        self._lock = ExitStack()
        self._lock.enter_context(locked(self._own))

    def close(self) -> None:
        self._lock.close()

    def copy(self) -> None:
        """This is the slow part, and it needs no lock: the index may be in use meanwhile."""
        original = (self._folder / _FILE).absolute().as_uri()
        with suppress(OSError, sqlite3.Error):  # no room for it, say
            with closing(sqlite3.connect(self._draft)) as draft:
                draft.executescript("PRAGMA synchronous = OFF")
                with closing(sqlite3.connect(f"{original}?mode=ro", uri=True)) as live:
                    live.backup(draft)
                draft.executescript(
                    "PRAGMA journal_mode = OFF; INSERT INTO postings (postings) VALUES ('optimize')"
                )
                draft.execute("VACUUM INTO ?", [str(self._clean)])
            self._draft.unlink()
            with self._clean.open("rb") as clean:
                os.fsync(clean)
            self._is_copied = True

    def finish(self) -> sqlite3.Connection:
        """With the old file closed. Without a copy, the index is empty afterwards."""
        if not (self._is_copied and self._clean.exists()):
            return emptied(self._folder)
        for file in self._folder.glob(f"{_FILE}*"):
            file.unlink()
        self._clean.rename(self._folder / _FILE)
        shutil.rmtree(self._own)
        return _open(self._folder)


def has_abandoned_scrub(folder: Path) -> bool:
    at_once = fcntl.LOCK_EX | fcntl.LOCK_NB
    with suppress(FileNotFoundError, BlockingIOError), locked(folder / _SCRUB, at_once):
        return True
    return False


def _open(folder: Path) -> sqlite3.Connection:
    folder.mkdir(mode=0o700, exist_ok=True)
    db = sqlite3.connect(folder / _FILE, check_same_thread=False)
    try:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version != _VERSION:  # on an index of another version this raises, as it should
            db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_VERSION}; COMMIT;")
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db
