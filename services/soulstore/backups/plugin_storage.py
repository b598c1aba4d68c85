"""What the plugins have stored, such as to-do lists, as one member of an archive."""

from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError

from services.soulstore.backups.manifest import STORAGE
from shared.files import read_plain, replace_file

MOST_STORAGE_BYTES = 20 * 2**20

_Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]{1,32}/[A-Za-z0-9%-]{1,64}\.json$")]
_FILES = TypeAdapter(dict[_Name, str])


def packed(folder: Path, left_out: list[str]) -> bytes | None:
    files: dict[str, str] = {}
    room = MOST_STORAGE_BYTES
    # `glob` would pass over an unreadable folder in silence.
    plugins = filter(Path.is_dir, folder.iterdir()) if folder.exists() else ()
    paths = (path for plugin in plugins for path in plugin.iterdir())
    for path in sorted(path for path in paths if not path.name.startswith(".")):
        name = str(path.relative_to(folder))
        try:
            content = read_plain(path, max(room, 0))
            files |= _FILES.validate_python({name: content})
        except (OSError, ValidationError):
            left_out.append(f"the plugin storage {name} (unreadable, or over 20 MB in all)")
        else:
            room -= len(content)
    return _FILES.dump_json(files) if files else None


def put_back(folder: Path, member: bytes) -> tuple[int, int]:
    """Returns how many files it added, and how many of the bot's own it kept in their place."""
    try:
        files = _FILES.validate_json(member)
    except ValidationError:
        raise ValueError(f"the archive's {STORAGE} is damaged, so it was not taken") from None
    absent = {name: text for name, text in files.items() if not (folder / name).exists()}
    for name, text in absent.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(folder / name, text.encode(), mode=0o644)
    return len(absent), len(files) - len(absent)
