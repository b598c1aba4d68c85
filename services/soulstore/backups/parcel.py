"""A zip file that someone brings, trusted in nothing. None of it is unpacked by its own names."""

import stat
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from services.soulstore.documents import GENESIS, IDENTITY

MOST_FILES = 50_000
MOST_BYTES = 600 * 2**20  # an import is one write, held in memory, and a container has 1 GB
LONGEST_NAME, _LONGEST_PATH = 200, 600
DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)

Progress = Callable[[int, int], None]


@dataclass
class Arrival:
    """The files of a soul that was read out of a parcel, and what to tell the owner about it."""

    files: dict[str, bytes]
    report: list[str]


class Parcel:
    """Names are relative to the soul's folder, wherever in the zip that is."""

    def __init__(self, file: IO[bytes], progress: Progress) -> None:
        try:
            self._zip = ZipFile(file)
        except DAMAGE:
            raise ValueError("that is neither a folder nor a whole zip archive") from None
        for entry in self._zip.infolist():
            check_entry(entry)
        entries = [entry for entry in self._zip.infolist() if not entry.is_dir()]
        self._progress, self._done = progress, 0
        self._total = sum(entry.file_size for entry in entries)
        check_size(len(entries), self._total)
        self._entries = {PurePosixPath(entry.filename): entry for entry in entries}
        check_apart(list(self._entries), len(entries))
        self._root = _souls_folder(list(self._entries))
        self.names = sorted(
            str(path.relative_to(self._root))
            for path in self._entries
            if self._root in path.parents
        )

    def read(self, name: str) -> bytes | None:
        return self._read(self._root / name)

    def read_beside(self, name: str) -> bytes | None:
        """A file in the folder that holds the soul's."""
        return self._read(self._root.parent / name)

    def names_beside(self, folder: str) -> list[str]:
        inside = self._root.parent / folder
        return sorted(path.name for path in self._entries if path.parent == inside)

    def _read(self, path: PurePosixPath) -> bytes | None:
        if not (entry := self._entries.get(path)):
            return None
        try:
            with self._zip.open(entry) as member:
                content = member.read(entry.file_size)  # however much it really inflates to
        except DAMAGE:
            raise ValueError(f"the archive is damaged at {path}") from None
        self._done += len(content)
        self._progress(self._done, self._total)
        return content


def check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise ValueError(
            f"that is too large for a soul: an import takes up to {MOST_FILES:,} files "
            f"and {MOST_BYTES // 2**20} MB"
        )


def check_entry(entry: ZipInfo) -> None:
    name, path = entry.filename, PurePosixPath(entry.filename)
    if path.is_absolute() or ".." in path.parts or "\\" in name:
        raise ValueError(f"the archive has a path that leads out of it: {name!r}")
    longest = max((len(part.encode()) for part in path.parts), default=0)
    if not name.isprintable() or longest > LONGEST_NAME or len(name.encode()) > _LONGEST_PATH:
        raise ValueError(f"the archive has an unusable file name: {name[:80]!r}")
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise ValueError(f"the archive has a link or a device: {name}")
    if entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("the archive is encrypted or oddly compressed; import it unzipped")


def check_apart(paths: list[PurePosixPath], entries: int) -> None:
    folders = {folder for path in paths for folder in path.parents}
    if len(paths) < entries or not folders.isdisjoint(paths):
        raise ValueError("the archive has two entries of one name")


def _souls_folder(paths: list[PurePosixPath]) -> PurePosixPath:
    found = {path.parent for path in paths if path.name in (GENESIS, IDENTITY)}
    if not found:
        raise ValueError(f"there is no soul in that: it has no {GENESIS} or {IDENTITY}")
    return min(found, key=lambda folder: (len(folder.parts), folder))
