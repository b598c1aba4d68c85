"""The file that an export writes: whole or not at all, and never over another unasked."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from metabot.problem import Problem
from metabot.soul.link import agrees
from services.soulstore.backups.drafts import drafted


def exported_to(path: Path, example: str, *, replace: bool) -> AbstractContextManager[IO[bytes]]:
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise Problem(f"cannot write {path}; name a file in a folder that exists, like {example}")
    if os.path.lexists(path) and not (replace or agrees(f"Overwrite {path}?")):
        raise Problem(f"{path} exists; choose another name, or add --replace")
    return drafted(path, 0o600)
