"""Writes that survive a power cut, and reads that follow no link."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_synced(path: Path, content: bytes, mode: int = 0o640) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, content: bytes, mode: int = 0o640) -> None:
    """Leave the old content or the new, never a mixture."""
    draft = path.with_name(f".tmp-{path.name}")
    try:
        draft.unlink(missing_ok=True)
        write_synced(draft, content, mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def append_file(path: Path, content: bytes) -> None:
    """Add all of `content`, or on an error none of it."""
    with open(path, "ab", buffering=0, opener=lambda n, flags: os.open(n, flags, 0o640)) as file:
        start = file.tell()
        try:
            written = 0
            while written < len(content):
                written += file.write(content[written:])
            os.fsync(file.fileno())
        except OSError:
            file.truncate(start)
            raise
    if start == 0:
        sync_folder(path.parent)


def read_plain(path: Path, most: int) -> bytes:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise OSError(0, "not a plain file", str(path))
    careful = os.O_NOFOLLOW | os.O_NONBLOCK  # it may have been swapped since
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
        size = os.fstat(file.fileno()).st_size
        if size > most:
            raise OSError(0, f"over {most / 2**20:g} MB", str(path))
        return file.read(size)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Waits for any other process that is at work in `folder`."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
