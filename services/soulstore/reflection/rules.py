"""What the record does to confidence, lessons, traits and dreams. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from services.soulstore.memory.past import Asked
from shared.messages.reflection import DreamKind

TRAIT_STEP = 0.02
TRAIT_RANGE = 0.1, 0.9
TURNS_JUDGED = 20  # for a lesson or a kind of task
SMALL_TALK, CONVERSATION = "small talk", "conversation"
_MIDDLE = 0.5
_PULL = TRAIT_STEP / (TRAIT_RANGE[1] - _MIDDLE)  # so that it cancels a step at the range's ends
_FIRST_CONFIDENCE, _ITS_WEIGHT, _VERDICT_WEIGHT = 0.4, 20, 3
_SETBACKS_THAT_COUNT = 3
_KINDS_BY_TOOL = {
    "shell": "workspace", "write_file": "workspace", "send_file": "workspace",
    "reminders": "reminders", "skill": "skills",
}  # fmt: skip
_KINDS_BY_HEARSAY = {"web": "research", "file": "files"}
_KINDS_BY_TIER = {"light": SMALL_TALK, "deep": "analysis"}
_IN_PASSING = {"remember", "recall"}


@dataclass(frozen=True)
class Judged:
    turn: Asked
    verdicts: tuple[str, ...] = ()  # the owner's

    @property
    def kind(self) -> str:
        handling = self.turn.handling
        if tools := [tool for tool in handling.tools if tool not in _IN_PASSING]:
            return next((_KINDS_BY_TOOL[t] for t in tools if t in _KINDS_BY_TOOL), "other tools")
        by_tier = _KINDS_BY_TIER.get(self.turn.tier or "", CONVERSATION)
        return _KINDS_BY_HEARSAY.get(handling.hearsay or "", by_tier)

    @property
    def signs(self) -> tuple[str, ...]:
        outcome = () if self.turn.outcome == "answered" else (self.turn.outcome,)
        return *outcome, *(f"{tool} failed" for tool in self.turn.handling.failed), *self.verdicts

    @property
    def went_badly(self) -> bool:
        """The owner's word outweighs a tool's error."""
        if self.verdicts:
            return self.verdicts != ("liked",)
        return self.turn.outcome == "failed" or bool(self.turn.handling.failed)


def latest_of(kind: str, turns: Sequence[Judged]) -> list[Judged]:
    return [each for each in turns if each.kind == kind][-TURNS_JUDGED:]


def setbacks(turns: Sequence[Judged]) -> int:
    return sum(each.went_badly for each in turns)


def share_gone_badly(turns: Sequence[Judged]) -> float:
    return setbacks(turns) / max(len(turns), 1)


def confidence(turns: Sequence[Judged]) -> float:
    """The share that went well. A turn that nobody remarked on says less than the others."""
    good = sum(_VERDICT_WEIGHT if t.verdicts else 1 for t in turns if not t.went_badly)
    weight = good + _VERDICT_WEIGHT * setbacks(turns) + _ITS_WEIGHT
    return round((good + _FIRST_CONFIDENCE * _ITS_WEIGHT) / weight, 4)


def goes_badly(turns: Sequence[Judged], share_before: float = 0) -> bool:
    """No better than before. Under a quarter is always good enough, and half never is."""
    bar = min(max(share_before, 0.25), 0.5)
    return setbacks(turns) >= _SETBACKS_THAT_COUNT and share_gone_badly(turns) >= bar


def moved(value: float, direction: int) -> float:
    """A trait after one day. The pull to the middle grows until it cancels any push."""
    if not direction and TRAIT_RANGE[0] <= value <= TRAIT_RANGE[1]:
        return value
    change = direction * TRAIT_STEP + _PULL * (_MIDDLE - value)
    return round(value + min(max(change, -TRAIT_STEP), TRAIT_STEP), 3)


def towards(target: float, value: float) -> int:
    return 0 if abs(target - value) < TRAIT_STEP else 1 if target > value else -1


def dream_kind(day: Sequence[Judged], *, learnt: bool, wished: bool, topics: int) -> DreamKind:
    if goes_badly(day):
        return "anxiety"
    if learnt:
        return "growth"
    if wished:
        return "aspiration"
    return "connection" if topics >= 4 else "pattern"
