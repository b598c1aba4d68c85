"""How the owner's turns went: what the conversations show, and the owner's word on them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from types import MappingProxyType

from services.soulstore.memory.past import Asked
from services.soulstore.reflection import rules
from services.soulstore.reflection.entries import VERDICTS, Verdict
from services.soulstore.reflection.rules import Judged
from services.soulstore.soul import Soul
from shared.messages.base import OWNER
from shared.messages.reflection import React

_REMEMBERED = timedelta(days=30)
_MOST_TURNS, _TURNS_FOR_CONFIDENCE = 2000, 50
_REACTION, _CORRECTION = "reaction:", "correction:"
_NONE: Mapping[str, Verdict] = MappingProxyType({})


def between(
    soul: Soul,
    since: datetime,
    until: datetime,
    most: int = _MOST_TURNS,
    also: Mapping[str, Verdict] = _NONE,
) -> list[Judged]:
    """`also` are verdicts that are not written yet."""
    verdicts = {**VERDICTS.entries(soul), **also}

    def judged(turn: Asked) -> Judged:
        found = filter(None, (verdicts.get(kind + turn.id) for kind in (_REACTION, _CORRECTION)))
        return Judged(turn, tuple(each.verdict for each in found if each.verdict != "withdrawn"))

    return list(map(judged, soul.index.past(OWNER).between(since, until, most)))


def lately(
    soul: Soul, most: int = _MOST_TURNS, also: Mapping[str, Verdict] = _NONE
) -> list[Judged]:
    now = soul.clock.now()
    return between(soul, now - _REMEMBERED, now, most, also)


def confidence(soul: Soul) -> float | None:
    """None while there is nothing to go by."""
    turns = lately(soul, _TURNS_FOR_CONFIDENCE)
    return rules.confidence(turns) if turns else None


def by_kind(turns: Sequence[Judged]) -> dict[str, list[Judged]]:
    return {kind: rules.latest_of(kind, turns) for kind in sorted({each.kind for each in turns})}


def summary(turns: Sequence[Judged]) -> tuple[str, ...]:
    return tuple(
        f"{kind}: {len(latest) - rules.setbacks(latest)} of the last {len(latest)} went well"
        for kind, latest in by_kind(turns).items()
    )


def note_reaction(soul: Soul, reaction: React) -> None:
    exchange = reaction.exchange
    entry = Verdict(
        id=_REACTION + exchange,
        timestamp=soul.clock.now(),
        drawn_from=(exchange,),
        verdict=reaction.verdict,
    )
    earlier = VERDICTS.entries(soul).get(entry.id)
    if soul.index.has(exchange) and entry.verdict != (earlier.verdict if earlier else "withdrawn"):
        soul.write("reaction", "gateway", append=VERDICTS.lines(entry))


def correction(wrong: str, corrected_in: str, now: datetime) -> Verdict:
    drawn_from = wrong, corrected_in
    return Verdict(
        id=_CORRECTION + wrong, timestamp=now, drawn_from=drawn_from, verdict="corrected"
    )
