"""What is known of the plugins, kept so that a start needs no job and repeats no notice."""

from pathlib import Path

import structlog
from pydantic import BaseModel

from services.sandbox.plugins.answers import Description
from shared.files import replace_file

log = structlog.get_logger()


class Record(BaseModel):
    """Of one version of a file."""

    digest: str
    description: Description
    misbehaved: str = ""  # how, in a call of the owner's
    closed_to: set[str] = set()  # the guests whose calls it kept failing
    told: set[str] = set()

    @property
    def problem(self) -> str:
        return self.description.problem or self.misbehaved


class Records(BaseModel):
    plugins: dict[str, Record] = {}
    turned_off: set[str] = set()
    notices: int = 0

    @classmethod
    def read(cls, path: Path) -> "Records":
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValueError:
            log.warning("plugin_records_damaged", kept_as=path.replace(f"{path}.damaged").name)
            return cls()

    def write(self, path: Path) -> None:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(path, self.model_dump_json().encode(), mode=0o600)
        except OSError:  # plugins work without it, until the next start
            log.exception("plugin_records_not_saved")
