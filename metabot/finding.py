"""One line of what `doctor`, `status` and `init` report."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from metabot.problem import Problem


class Level(StrEnum):
    GOOD = "ok"
    WARNING = "note"
    BAD = "PROBLEM"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str

    def __str__(self) -> str:
        return f"{self.level:<8} {self.text}"


good = partial(Finding, Level.GOOD)
warning = partial(Finding, Level.WARNING)
bad = partial(Finding, Level.BAD)


def report(findings: Iterable[Finding]) -> int:
    """Print each as it comes, and return the exit status."""
    status = 0
    try:
        for finding in findings:
            print(finding, flush=True)
            status |= finding.level is Level.BAD
    except Problem as problem:  # a check that could not be finished
        return report([bad(str(problem))])
    return status
