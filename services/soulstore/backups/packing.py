"""Writes the soul as it was at one moment, while the bot goes on writing to it.

Under the lock, `survey` copies the few small files that get replaced and notes how long the others
are. Logs only grow, so `pack` can read them up to that length at leisure.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from services.soulstore.backups.life import lineage
from services.soulstore.backups.manifest import CHECKPOINTS, MANIFEST, SOUL, Manifest
from services.soulstore.backups.shell import Shell
from services.soulstore.documents import FORMAT_VERSION, as_file
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import copy_of
from shared.soul_format.seals import EMPTY_LOG, Seal, extended, is_log, seal_of


class Rewritten(ValueError):
    def __init__(self) -> None:
        super().__init__("the soul was rewritten while it was being archived; try again")


@dataclass(frozen=True)
class _Part:
    name: str
    path: Path
    size: int
    seal: Seal | None = None  # the ledger's own files have none


@dataclass(frozen=True)
class Survey:
    manifest: Manifest
    lineage: str
    copied: dict[str, bytes]
    to_read: list[_Part]


def survey(soul: Soul) -> Survey:
    vault, root = soul.vault, soul.vault.root
    sound = {name: seal for name, seal in vault.seals.items() if vault.has_verified(name)}
    copied = {name: vault.read(name) for name in sound if _comes_and_goes(name)}
    to_read = [
        _Part(name, root / copy_of(name), seal.size, seal)
        for name, seal in sorted(sound.items())
        if name not in copied
    ]
    for path in vault.ledger.segments():
        to_read.append(_Part(str(path.relative_to(root)), path, path.stat().st_size))
    manifest = Manifest(
        version=FORMAT_VERSION,
        created=soul.clock.now(),
        head=vault.ledger.head,
        missing=tuple(sorted(vault.seals.keys() - sound)),
    )
    return Survey(manifest, lineage(soul), copied, to_read)


def _comes_and_goes(name: str) -> bool:
    return name.startswith(CHECKPOINTS) or not ("/" in name or is_log(name))


def pack(surveyed: Survey, output: IO[bytes], shell: Shell | None = None) -> None:
    def entry(name: str) -> ZipInfo:
        info = ZipInfo(name, surveyed.manifest.created.timetuple()[:6])
        info.compress_type = ZIP_DEFLATED
        return info

    with ZipFile(output, "w") as archive:
        archive.writestr(entry(MANIFEST), as_file(surveyed.manifest))
        for name, content in surveyed.copied.items():
            archive.writestr(entry(f"{SOUL}/{name}"), content)
        for part in surveyed.to_read:
            with io.BufferedWriter(archive.open(entry(f"{SOUL}/{part.name}"), "w")) as member:
                _copy(part, member)
        for name, content in shell.members().items() if shell else ():
            archive.writestr(entry(name), content)


def _copy(part: _Part, member: IO[bytes]) -> None:
    def passing_lines() -> Iterator[bytes]:
        with part.path.open("rb") as file:
            while line := file.readline(part.size - file.tell()):
                member.write(line)
                yield line

    try:
        if is_log(part.name):
            found = extended(EMPTY_LOG, passing_lines())
        else:
            found = seal_of(part.name, b"".join(passing_lines()))
    except FileNotFoundError:
        raise Rewritten from None
    if part.seal not in (None, found):
        raise Rewritten
