"""A job that runs changed code leaves a report. Its exit status alone would prove nothing."""

from enum import StrEnum
from typing import Literal, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from shared.messages.sandbox import JobResult
from shared.shell import ROOT

T = TypeVar("T")
_FILE = "report.json"


class Fault(StrEnum):
    UNDEFINED = "a name is not defined"
    FORBIDDEN = "an import breaks the import rules"
    NOT_INSTALLED = "a library is not among the bot's dependencies"
    UNRESOLVED = "an import fails"
    MEMORY = "importing the code took too much memory"


class Problem(NamedTuple):
    fault: Fault
    text: str


Outcome = Literal["passed", "failed", "skipped", "not run"]
Outcomes = dict[str, Outcome]  # by test, or by file if that cannot be collected

PROBLEMS = TypeAdapter(list[Problem])
OUTCOMES = TypeAdapter(Outcomes)


def write_report(kind: TypeAdapter[T], report: T) -> None:
    # Not the current folder: a job that imported any code but its own copy must leave no report.
    (ROOT / _FILE).write_bytes(kind.dump_json(report))


def read_report(result: JobResult, kind: TypeAdapter[T]) -> T | None:
    content = next((change.content for change in result.changes if change.path == _FILE), b"")
    try:
        return kind.validate_json(content) if result.succeeded else None
    except ValidationError:
        return None
