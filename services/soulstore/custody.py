"""Access to the soul. The service and the command line take turns at its lock."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from services.soulstore import documents as files
from services.soulstore.birth import first_files
from services.soulstore.memory.index import Index
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Vault
from shared.clock import Clock
from shared.files import locked
from shared.runtime import CannotStart

_INDEX = ".index"


class Custody:
    def __init__(self, root: Path, clock: Clock) -> None:
        self._root, self._clock = root, clock
        self._soul: Soul | None = None
        self._index_is_stale = False
        root.mkdir(mode=0o750, parents=True, exist_ok=True)

    @contextmanager
    def held(self) -> Iterator[Soul]:
        """The bot has no memory while another process is in here, so keep it short."""
        with locked(self._root):
            try:
                yield self._current()
            except sqlite3.Error as error:
                self._drop_index(is_corrupt=not isinstance(error, sqlite3.OperationalError))
                raise

    def _current(self) -> Soul:
        if self._soul is None:
            self._soul = self._open()
        elif self._soul.vault.catch_up() or self._index_is_stale:
            self._index_is_stale = True
            self._soul.index.close()
            self._soul.index = self._index(self._soul.vault)
        self._index_is_stale = False
        return self._soul

    def _drop_index(self, *, is_corrupt: bool) -> None:
        """It is derived, so the next piece of work opens it again, or builds it anew."""
        self._index_is_stale = True
        if is_corrupt:
            if self._soul:
                self._soul.index.close()
            shutil.rmtree(self._root / _INDEX, ignore_errors=True)

    def close(self) -> None:
        if self._soul:
            with locked(self._root):
                self._soul.vault.save_notes()
                self._soul.index.close()

    def _open(self) -> Soul:
        """An empty folder gets a first soul."""
        _refuse_newer_format(self._root)
        vault = Vault(self._root, self._clock)
        soul = Soul(vault, self._index(vault), self._clock)
        if lacking := self._lacking(vault):
            soul.write("birth", "soulstore", replace=lacking)
        return soul

    def _lacking(self, vault: Vault) -> dict[str, bytes]:
        """The first files that the soul never had. It can do without a narrative."""
        first = first_files(self._clock.now())
        if vault.seals:
            del first[files.NARRATIVE]
        return {name: content for name, content in first.items() if name not in vault.seals}

    def _index(self, vault: Vault) -> Index:
        index = Index(self._root / _INDEX)
        index.catch_up(vault)
        return index


def _refuse_newer_format(root: Path) -> None:
    with suppress(FileNotFoundError, ValueError):  # a damaged one is disputed like any other file
        version = files.parse(files.Format, (root / files.FORMAT).read_bytes()).version
        if version > files.FORMAT_VERSION:
            raise CannotStart(
                f"the soul has format {version} and this metabot reads up to "
                f"{files.FORMAT_VERSION}; upgrade metabot"
            )
