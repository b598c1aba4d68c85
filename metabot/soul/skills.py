"""`metabot soul add-skill`. A folder travels as a zip."""

from pathlib import Path
from tempfile import TemporaryFile

from metabot.problem import Problem
from metabot.soul.link import OCCUPIED, Link, agrees

_OCCUPIED = "There is a different skill of that name. Replace it?"
_UNCHANGED = "there is a different skill of that name, so nothing was changed; see --replace"


def add_skill(link: Link, path: Path, *, replace: bool) -> int:
    content = _content_of(path)

    def attempt(replace: bool) -> int:
        with TemporaryFile() as file:
            file.write(content)
            file.seek(0)
            return link.run("add-skill", stdin=file, replace=replace)

    if (status := attempt(replace)) != OCCUPIED:
        return status
    if not agrees(_OCCUPIED):
        raise Problem(_UNCHANGED)
    return attempt(replace=True)


def _content_of(path: Path) -> bytes:
    from services.soulstore.skills.package import read_folder
    from shared.messages.skills import MOST_BYTES
    from shared.transit import zipped

    if not path.is_dir():
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)  # enough to be refused
    try:
        return zipped(read_folder(path))
    except ValueError as error:
        raise Problem(str(error)) from None
