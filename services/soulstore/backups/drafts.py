"""Writes a large file all or nothing, without holding it in memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from shared.files import sync_folder

DRAFT = ".tmp-"


@contextmanager
def drafted(path: Path, mode: int) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is whole."""
    draft = path.with_name(f"{DRAFT}{os.urandom(4).hex()}-{path.name}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)
