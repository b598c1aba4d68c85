"""The index's SQLite file: opening it, and leaving nothing of what was deleted."""

import shutil
import sqlite3
import unicodedata
import zlib
from pathlib import Path

from services.soulstore.memory.search import terms

_FILE, _CLEAN_COPY = "memory.sqlite", "clean.sqlite"
_SCHEMA = (Path(__file__).parent / "schema.sql").read_text()
_VERSION = zlib.crc32(f"{_SCHEMA}{terms.RECIPE}{unicodedata.unidata_version}".encode()) >> 1


def connect(folder: Path) -> sqlite3.Connection:
    """What is damaged, of another version or half scrubbed gives way to an empty database."""
    if not (folder / _CLEAN_COPY).exists():
        try:
            return _open(folder)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise  # the disk's fault, and not the index's
    return emptied(folder)


def emptied(folder: Path) -> sqlite3.Connection:
    shutil.rmtree(folder)
    return _open(folder)


def begin_scrub(folder: Path) -> None:
    """Should the process die before `scrubbed` returns, the next one starts from nothing."""
    (folder / _CLEAN_COPY).touch()


def scrubbed(db: sqlite3.Connection, folder: Path) -> sqlite3.Connection:
    """A copy takes the file's place: even `secure_delete` leaves bytes in pages that it split."""
    with db:
        db.execute("INSERT INTO postings (postings) VALUES ('optimize')")
    db.execute("VACUUM INTO ?", [str(folder / _CLEAN_COPY)])
    db.close()
    for file in folder.glob(f"{_FILE}*"):
        file.unlink()
    (folder / _CLEAN_COPY).rename(folder / _FILE)
    return _open(folder)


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
