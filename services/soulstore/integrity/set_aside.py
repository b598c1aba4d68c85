"""Keeps what someone else put into the soul, before the soul's own content takes its place."""

import os
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from services.soulstore.soul import Soul
from services.soulstore.vault.journal import make_folder
from shared.files import sync_folder
from shared.soul_format.layout import SET_ASIDE


def set_aside(soul: Soul, names: Iterable[str]) -> str | None:
    """Returns the folder that keeps them, if any was there to keep."""
    root, now = soul.vault.root, f"{soul.clock.now():%Y-%m-%dT%H-%M-%S}"
    folders = (root / SET_ASIDE / (f"{now}-{n}" if n > 1 else now) for n in count(1))
    folder = next(each for each in folders if not each.exists())
    for name in names:
        place = _obstacle(root, name)
        if os.path.lexists(root / place):
            _keep(root / place, folder / place)
    return f"{folder.relative_to(root)}/" if folder.exists() else None


def _obstacle(root: Path, name: str) -> Path:
    """The file itself, or a link or file that stands where one of its folders should."""
    for parent in reversed(Path(name).parents[:-1]):
        if (root / parent).is_symlink() or (root / parent).is_file():
            return parent
    return Path(name)


def _keep(source: Path, target: Path) -> None:
    """Copies what it can, so that a write which then fails has removed nothing."""
    make_folder(target.parent)
    if source.is_file() and not source.is_symlink() and os.access(source, os.R_OK):
        try:
            with source.open("rb") as original, target.open("xb") as copy:
                target.chmod(0o640)
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())
        except OSError:
            target.unlink(missing_ok=True)
            raise
    else:
        source.rename(target)
    sync_folder(target.parent)
