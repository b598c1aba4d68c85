"""Whatever is imported travels as one zip file, so a folder is packed first."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile

from metabot.problem import Problem
from shared.soul_format.layout import GENESIS, IDENTITY, LEDGER

_DERIVED = (".index", ".staging", ".git")


@contextmanager
def parcel_of(path: Path) -> Iterator[IO[bytes]]:
    if not path.is_dir():
        with path.open("rb") as file:
            if not file.seekable():
                raise Problem(f"{path} is not an ordinary file; save the archive first")
            yield file
        return
    with TemporaryFile() as file:
        try:
            _pack(_souls_folder(path.resolve()), file)
        except ValueError as error:
            raise Problem(str(error)) from None
        file.flush()
        yield file


def _souls_folder(path: Path) -> Path:
    """The folder that holds `soul/` will do too."""
    for folder in (path, path / "soul"):
        if any((folder / name).exists() for name in (GENESIS, IDENTITY)):
            return folder
    raise Problem(f"there is no soul in {path}: it has no {GENESIS} or {IDENTITY}")


def _pack(soul: Path, file: IO[bytes]) -> None:
    from services.soulstore.backups.manifest import HISTORY, MANIFEST, PLUGINS, SOUL, STORAGE
    from services.soulstore.backups.parcel import check_size
    from services.soulstore.backups.shell import gather
    from services.soulstore.original.people import DATABASE, USERS_OF_DATABASE, read_database

    with ZipFile(file, "w", strict_timestamps=False) as parcel:
        size = 0
        for count, path in enumerate(_files_in(soul), 1):
            size += path.stat().st_size
            check_size(count, size)
            parcel.write(path, f"{SOUL}/{path.relative_to(soul)}")
        if (database := soul.parent / DATABASE).is_file():
            parcel.writestr(USERS_OF_DATABASE, read_database(database))
        if soul.name == SOUL and (manifest := soul.parent / MANIFEST).is_file():
            parcel.write(manifest, MANIFEST)
            if (storage := soul.parent / STORAGE).is_file():
                parcel.write(storage, STORAGE)
            shell = gather(soul.parent / HISTORY, soul.parent / PLUGINS)
            for name, content in shell.members().items():
                parcel.writestr(name, content)


def _files_in(folder: Path) -> Iterator[Path]:
    """The ledger comes first, so that in a running bot's folder no log is behind it."""
    for path in sorted(folder.iterdir(), key=lambda path: (path.name != LEDGER, path)):
        if path.name in _DERIVED:
            continue
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise Problem(f"{path} is a link or a device, and a soul holds only plain files")
        yield from _files_in(path) if path.is_dir() else [path]
