"""What a gate found, in words for the owner and for the coding agent."""

import signal
from dataclasses import dataclass

from shared.messages.sandbox import JobResult

_HALF_A_DETAIL = 2000


@dataclass(frozen=True)
class Finding:
    passed: bool
    summary: str  # one line for the owner, with no text that the changed code controls
    detail: str = ""  # for the coding agent to repair from


def failed(summary: str, detail: str) -> Finding:
    if len(detail) > 2 * _HALF_A_DETAIL:
        detail = f"{detail[:_HALF_A_DETAIL]}\n[…]\n{detail[-_HALF_A_DETAIL:]}"
    return Finding(False, str(summary), detail.strip() or str(summary))


def unfinished(result: JobResult, what: str) -> Finding:
    """For a job that left no report."""
    if result.ending == "time" or result.status == -signal.SIGPROF:
        how = "took too long, as an endless loop would"
    elif result.ending == "memory" or ran_out_of_memory(result):
        how = "took too much memory"
    elif result.ending == "disk":
        how = "wrote too much to disk"
    else:
        how = "ended early, with no report"
    return failed(f"{what} {how}", f"{what.capitalize()} {how}.\n{result.output}")


def ran_out_of_memory(result: JobResult) -> bool:
    return "MemoryError" in result.output


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
