"""Plugins' files, and a folder of them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from shared.shell import PLUGINS, digest_of, is_evolvable, stock_id

LARGEST_FILE = 200_000
# Editors' drafts, locks and backups begin with one of these signs, or end in something else.
_MEANT_AS_A_PLUGIN = re.compile(r"[^.#_~].*\.py(\.txt)?", re.IGNORECASE)
_BAD_NAME = "its file's name must be like my_plugin.py: a letter, then up to 31 of a-z, 0-9 and _"

Stamp = tuple[int, int, int] | None


class Origin(StrEnum):
    """In order of precedence."""

    OWNER = "yours"
    EVOLVED = "evolved"
    STOCK = "stock"


@dataclass(frozen=True)
class Source:
    name: str
    origin: Origin
    code: bytes = b""
    problem: str = ""  # that shows without running it
    replaces: Origin | None = None

    @cached_property
    def digest(self) -> str:
        """An upgrade may change what the same file offers."""
        return digest_of({f"{stock_id()} {self.problem}": self.code})


def read_source(path: Path, origin: Origin) -> Source:
    if not is_evolvable(PLUGINS + path.name):
        shown = path.name.encode(errors="replace").decode()
        return Source(shown, origin, problem=_BAD_NAME)
    try:
        with path.open("rb") as file:
            return source_of(path.stem, origin, file.read(LARGEST_FILE + 1))
    except OSError as error:
        return Source(path.stem, origin, problem=f"it cannot be read ({error.strerror})")


def source_of(name: str, origin: Origin, code: bytes) -> Source:
    if len(code) > LARGEST_FILE:
        return Source(name, origin, problem=f"it is larger than {LARGEST_FILE // 1000} kB")
    return Source(name, origin, code)


class Folder:
    """Looking costs a `stat` a file. One is read when it has not changed between two looks."""

    def __init__(self, path: Path, origin: Origin) -> None:
        self._path, self._origin = path, origin
        self._last_look: dict[str, Stamp] = {}
        self._read: dict[str, tuple[Stamp, Source]] = {}
        self.look()

    def look(self) -> list[Source]:
        try:
            stamps = dict(self._stamps())
        except OSError as error:
            problem = f"the folder cannot be read ({error.strerror})"
            return [Source(f"{self._path.name}/", self._origin, problem=problem)]
        # An editor may move the old file away a moment before it writes the new one.
        for name in self._read.keys() - stamps.keys() - self._last_look.keys():
            del self._read[name]
        for name, stamp in stamps.items() & self._last_look.items():
            if name not in self._read or self._read[name][0] != stamp:
                self._read[name] = stamp, self._source(name, stamp)
        self._last_look = stamps
        return [source for _, source in self._read.values()]

    def _source(self, name: str, stamp: Stamp) -> Source:
        if stamp is None:
            problem = "it is not a file, or is a link to one that I cannot see"
            return Source(name.removesuffix(".py"), self._origin, problem=problem)
        return read_source(self._path / name, self._origin)

    def _stamps(self) -> Iterator[tuple[str, Stamp]]:
        with suppress(FileNotFoundError), os.scandir(self._path) as entries:
            for entry in (each for each in entries if _MEANT_AS_A_PLUGIN.fullmatch(each.name)):
                yield entry.name, _stamp(entry)


def _stamp(entry: os.DirEntry[str]) -> Stamp:
    with suppress(OSError):
        if entry.is_file():
            found = entry.stat()
            return found.st_mtime_ns, found.st_ctime_ns, found.st_size
    return None
