"""What the service knows of a workspace, kept where no job can reach it."""

from pathlib import Path

from pydantic import BaseModel

from shared.files import replace_file
from shared.messages.plugins import Told

_CALLS_KEPT, _ANSWERS_KEPT = 200, 12
_LONG_AGO = Told(text="That was done earlier, and is not done again.")


class Record(BaseModel):
    used: int = 0  # bytes
    calls: dict[str, Told] = {}  # the latest, oldest first

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValueError):  # the next job measures again
            return cls()

    def write(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        replace_file(path, self.model_dump_json().encode(), mode=0o600)

    def note(self, call: str, told: Told) -> None:
        calls = list((self.calls | {call: told}).items())[-_CALLS_KEPT:]
        older = {each: _LONG_AGO for each, _ in calls[:-_ANSWERS_KEPT]}
        self.calls = older | dict(calls[-_ANSWERS_KEPT:])
