"""A file's size and hash, as the ledger records them."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel


class Seal(BaseModel, frozen=True):
    size: int
    hash: str


EMPTY_LOG = Seal(size=0, hash="")


def is_log(name: str) -> bool:
    return name.endswith(".jsonl")


def seal_of(name: str, content: bytes) -> Seal:
    if is_log(name):
        return extended(EMPTY_LOG, io.BytesIO(content))
    return Seal(size=len(content), hash=hashlib.sha256(content).hexdigest())


def extended(seal: Seal, lines: Iterable[bytes]) -> Seal:
    """A log's hash is chained line by line, so that adding to it needs no rereading."""
    size, digest = seal.size, seal.hash
    for line in lines:
        size, digest = size + len(line), hashlib.sha256(digest.encode() + line).hexdigest()
    return Seal(size=size, hash=digest)


def seal_on_disk(path: Path) -> Seal | None:
    """None if no ordinary, readable file is there."""
    with suppress(PermissionError, FileNotFoundError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if is_log(path.name):
                    return extended(EMPTY_LOG, file)
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                return Seal(size=file.tell(), hash=digest)
    return None
