"""What guardian remembers across restarts, in its own volume."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from services.guardian.rules.breaker import Breaker
from services.guardian.rules.condition import Condition
from services.guardian.rules.probation import Releases
from services.guardian.rules.timing import Job
from shared.files import replace_file
from shared.messages.base import Notice
from shared.standing import Level


class Witnessed(BaseModel):
    """The last entry of the soul's ledger that guardian saw."""

    segment: int
    seq: int
    head: str


class Records(BaseModel):
    version: Literal[1] = 1
    condition: Condition = Condition()
    jobs: dict[str, Job] = {}
    breaker: Breaker = Breaker()
    releases: Releases = Releases()
    evolution_ticket: str | None = None
    ledger: Witnessed | None = None
    ledger_doubted: bool = False  # it was rewritten, and the owner has not said /resume since
    mismatches: set[str] = set()  # those that have been counted
    missing: set[str] = set()  # the services whose silence the owner was told of
    parked: bool = False
    epoch: str = ""
    under_way: Literal["restart", "shutdown"] | None = None
    orders: list[str] = []  # the latest ids, since one may be delivered twice
    is_coming_back: bool = False
    unsent: list[Notice] = []


class RecordBook:
    def __init__(self, folder: Path, now: datetime) -> None:
        self._path = folder / "records.json"
        self._saved = b""
        self.problem: str | None = None
        self.records = Records()
        self.was_damaged = False
        try:
            self.records = Records.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            pass
        except ValueError:
            self._path.replace(folder / f"records.{now:%Y%m%dT%H%M%S}.damaged")
            switch = self.records.condition.switch
            switch.tripped, switch.cause = Level.RESTRICTED, "my safety records were unreadable"
            self.was_damaged = True

    def save(self) -> None:
        """On a full disk guardian goes on from memory, and its health says so."""
        content = self.records.model_dump_json(indent=1).encode()
        if content != self._saved:
            try:
                replace_file(self._path, content)
            except OSError as error:
                self.problem = f"guardian cannot save its records ({error.strerror})"
            else:
                self._saved, self.problem = content, None
