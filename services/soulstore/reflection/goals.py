"""When a reflection may ask for a change to the bot's own code."""

from collections.abc import Sequence
from datetime import date

from services.soulstore.reflection import texts
from services.soulstore.reflection.entries import REFLECTIONS, Reflection
from services.soulstore.reflection.material import Material
from services.soulstore.reflection.rules import Judged
from services.soulstore.soul import Soul
from shared.messages.evolution import UNASKED_DAYS_APART, SuggestGoal
from shared.messages.reflection import Goal

_GOAL_LENGTH, _REASON_LENGTH, _MOST_CITED = 900, 300, 3


def is_time(soul: Soul, day: date) -> bool:
    with_one = (each for each in REFLECTIONS.entries(soul).values() if each.goal)
    return all((day - each.date).days >= UNASKED_DAYS_APART for each in with_one)


def suggestion(
    goal: Goal, reflection: Reflection, material: Material, record: Sequence[Judged]
) -> SuggestGoal | None:
    """It takes a turn that went badly, or the owner's own words in two."""
    failed = {each.turn.id for each in record if each.went_badly} & material.shown.keys()
    cited = {e.turn: e for e in goal.evidence if e.turn in failed or material.bears_out(e)}
    wanted = texts.line(goal.goal, _GOAL_LENGTH)
    if not wanted or (failed.isdisjoint(cited) and len(cited) < 2):
        return None
    turns = [material.shown[turn] for turn in cited][:_MOST_CITED]
    # Only times and signs: /forget does not reach evolver's records.
    seen = "; ".join(f"{turn.at} ({', '.join(turn.signs) or 'you asked'})" for turn in turns)
    reason = f"{texts.line(goal.reason, _REASON_LENGTH)}\nSeen: {seen}"
    return SuggestGoal(id=reflection.id, day=reflection.date, goal=wanted, reason=reason)
