"""A job's folders, and what became of the files in them."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from services.sandbox.warden.order import Change
from shared.confinement.sight import link_code

_MOST_ENTRIES = 10_000
_MOST_CHANGES, _MOST_CHANGED_BYTES = 2000, 16 * 2**20  # they travel through Redis
_CACHES = ("__pycache__", ".pytest_cache", ".hypothesis")
# These two manage any depth, and follow no link.
_REMOVE = 'rm -rf -- "$0" 2>/dev/null || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }'


class TooMuch(Exception):
    """More than the job may keep, or kept where it cannot be counted."""


class Folder:
    def __init__(self, temp: str) -> None:
        self.root = Path(temp, f"metabot-job-{os.urandom(8).hex()}")
        self.root.mkdir(0o700)
        self.work, self.home = self.root / "work", self.root / "home"
        self.code, self.stdin = self.root / "code", self.root / "stdin"

    def fill(self, files: Mapping[str, bytes], stdin: bytes) -> None:
        for folder in (self.work, self.home, self.code):
            folder.mkdir()
        link_code(self.code)
        self.stdin.write_bytes(stdin)
        for name, content in files.items():
            (self.work / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / name).write_bytes(content)

    def check_size(self, most: int) -> None:
        used = 0
        for count, (_, facts) in enumerate(walk(self.root)):
            used += size_of(facts)
            if used > most or count > _MOST_ENTRIES:
                raise TooMuch

    def changes(self, before: Mapping[str, bytes]) -> tuple[Change, ...]:
        """Only once every process of the job is dead, so that nothing moves meanwhile."""
        changes, gone, size = [], set(before), 0
        for path, facts in walk(self.work, skipping=_CACHES):
            if stat.S_ISDIR(facts.st_mode):
                continue
            name = path.removeprefix(f"{self.work}/")
            gone.discard(name)
            change = _describe(name, Path(path), facts.st_mode)
            if change != (name, "file", before.get(name)):
                changes.append(change)
                size += len(name) + len(change[2])
            if size > _MOST_CHANGED_BYTES or len(changes) > _MOST_CHANGES:
                raise TooMuch
        return tuple(sorted([*changes, *((name, "deleted", b"") for name in gone)]))


def remove_tree(top: Path) -> None:
    # -p keeps the job's uid in effect.
    os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-pc", _REMOVE, str(top)], os.environ), 0)


def size_of(facts: os.stat_result) -> int:
    return max(facts.st_size, facts.st_blocks * 512)


def _describe(name: str, path: Path, mode: int) -> Change:
    legible = os.fsencode(name).decode(errors="replace")
    if stat.S_ISLNK(mode):
        return legible, "link", b""
    if stat.S_ISREG(mode) and legible == name:
        with suppress(PermissionError):
            return name, "executable" if mode & 0o111 else "file", path.read_bytes()
    return legible, "special", b""


def walk(top: Path, skipping: Collection[str] = ()) -> Iterator[tuple[str, os.stat_result]]:
    waiting = [] if top.is_symlink() else [str(top)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        facts = entry.stat(follow_symlinks=False)
                        if stat.S_ISDIR(facts.st_mode) and entry.name not in skipping:
                            waiting.append(entry.path)
                        yield entry.path, facts
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # unreadable, or too deep to name
            raise TooMuch from None
