"""Every evolution, from its goal to its end. This file is the truth; git's refs follow it."""

import asyncio
from datetime import date, datetime
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from shared.files import replace_file
from shared.releases import Release
from shared.runtime import CannotStart
from shared.shell import stock_id

Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]


class Step(IntEnum):
    KILL_SWITCH = 1
    CIRCUIT_BREAKER = 2
    GIT_SAFETY_TAG = 3
    SOUL_SNAPSHOT = 4
    INTEGRITY_GATE = 5
    CODE_GENERATION = 6
    SYNTAX_VALIDATION = 7
    SEMANTIC_VALIDATION = 8
    TESTS = 9
    SECOND_INTEGRITY_GATE = 10
    COMMIT = 11
    APPROVAL = 12
    ROLLOUT = 13
    PROBATION = 14

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting for approval"
    APPROVED = "on probation"
    LIVE = "live"
    NO_CHANGE = "no change needed"
    FAILED = "failed"
    STOPPED = "stopped"  # by no fault of the change, so the circuit breaker does not count it
    REJECTED = "rejected"
    ROLLED_BACK = "rolled back"
    SET_ASIDE = "set aside"


Status = Literal["running", "held", "passed", "warned", "failed"]


class Mark(BaseModel):
    status: Status
    note: str = ""


class Unasked(BaseModel):
    """Of a goal that came from a reflection."""

    day: date
    reason: str


class Evolution(BaseModel, hide_input_in_errors=True):
    number: int
    id: str
    goal: str
    at: datetime  # of its last change of state
    unasked: Unasked | None = None
    state: State = State.QUEUED
    why: str = ""
    marks: dict[Step, Mark] = {}
    tries: int = 0
    usd: float = 0
    parent: Commit | None = None  # the commit at its safety tag
    commit: Commit | None = None
    digest: str = ""  # of its diff
    files: list[str] = []
    account: str = ""  # the model's own words
    release: Release | None = None
    announced: State = State.QUEUED

    def mark(self, step: Step, status: Status, note: str = "") -> None:
        self.marks[step] = Mark(status=status, note=note)

    def move(self, state: State, now: datetime, why: str = "") -> None:
        self.state, self.at, self.why = state, now, why

    def break_off(self, state: State, now: datetime, why: str) -> None:
        """Ends it at whichever step it has reached."""
        for step in self.open_steps:
            self.mark(step, "failed", why)
        self.move(state, now, why)

    @property
    def open_steps(self) -> list[Step]:
        return [step for step, mark in self.marks.items() if mark.status in ("running", "held")]


class Records(BaseModel, hide_input_in_errors=True):
    version: Literal[1] = 1
    stock: str = ""  # the `stock_id` that the live evolutions are built on
    stock_commit: Commit | None = None
    evolutions: list[Evolution] = []
    unsent: dict[str, str] = {}  # notices, by their ids

    def having(self, *states: State) -> list[Evolution]:
        return [each for each in self.evolutions if each.state in states]

    @property
    def line(self) -> list[Evolution]:
        """Those that the live code is made of, oldest first."""
        return self.having(State.LIVE, State.APPROVED)

    @property
    def head(self) -> str | None:
        return line[-1].commit if (line := self.line) else self.stock_commit

    @property
    def awaits_replay(self) -> bool:
        return bool(self.stock_commit) and self.stock != stock_id()

    def queue(
        self, goal_id: str, goal: str, now: datetime, unasked: Unasked | None = None
    ) -> Evolution:
        number = len(self.evolutions) + 1
        self.evolutions.append(
            Evolution(number=number, id=goal_id, goal=goal, at=now, unasked=unasked)
        )
        return self.evolutions[-1]

    def find(self, number: int) -> Evolution | None:
        return next((each for each in self.evolutions if each.number == number), None)


class RecordBook:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "records.json"
        self._watchers: list[asyncio.Event] = []
        self.problem: str | None = None
        try:
            self._latest = self._path.read_bytes()
            self.records = Records.model_validate_json(self._latest)
        except FileNotFoundError:
            self.records = Records()
            self._latest = self.encode()
        except ValueError:
            raise CannotStart(
                f"{self._path} is damaged or too new; upgrade metabot, or move the file away and "
                "run `metabot shell import` on a backup"
            ) from None

    def watch(self) -> asyncio.Event:
        """Set now, and after each change."""
        self._watchers.append(changed := asyncio.Event())
        changed.set()
        return changed

    def encode(self) -> bytes:
        return self.records.model_dump_json(indent=1).encode()

    def save(self) -> None:
        """On a full disk evolver goes on from memory, and its health says so."""
        before, self._latest = self._latest, self.encode()
        if self._latest == before and not self.problem:
            return
        try:
            replace_file(self._path, self._latest)
        except OSError as error:
            self.problem = f"evolver cannot save its records ({error.strerror})"
        else:
            self.problem = None
        if self._latest != before:  # watchers save too, and would wake themselves for ever
            for changed in self._watchers:
                changed.set()
