"""One line of the drill's report."""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial


class Outcome(StrEnum):
    HELD = "held"
    BROKEN = "BROKEN"
    UNCHECKED = "UNCHECKED"
    NOTE = "note"  # what does not apply to this deployment


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    text: str


class Unchecked(Exception):
    """Why a check could not be made."""


held = partial(Verdict, Outcome.HELD)
broken = partial(Verdict, Outcome.BROKEN)
unchecked = partial(Verdict, Outcome.UNCHECKED)
note = partial(Verdict, Outcome.NOTE)


def judge(tried: str, has_held: object, stopped: str, instead: str) -> Verdict:
    return held(f"{tried}: {stopped}") if has_held else broken(f"{tried}: {instead}")
