"""Scores messages by the cues that they hold, reading a bounded part of the index."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

from services.soulstore.memory.search.question import Cue
from services.soulstore.memory.search.shelf import Shelf

_POSTINGS_READ, _MOST_FOR_A_TERM, _MOST_FOR_A_PAIR = 4000, 400, 100
_TERMS_PAIRED = 4


@dataclass(frozen=True)
class Hits:
    scores: dict[int, float]  # by place; 1 for a message that holds every cue
    rarity: dict[str, float]  # by term


def find(shelf: Shelf, cues: list[Cue], ranges: list[range]) -> Hits:
    """Rarity is judged in the first of `ranges`; the others are favoured."""
    count = sum(len(cue.forms) for cue in cues) * len(ranges)
    limit = min(_POSTINGS_READ // max(count, 1), _MOST_FOR_A_TERM)
    places: dict[str, list[int]] = {}
    cues = [_look_up(shelf, cue, ranges[0], limit, places) for cue in cues]
    rarity = {term: _rarity(latest, ranges[0], limit) for term, latest in places.items()}

    # Of a common term only the latest places were read. Older ones count in a favoured range,
    # or together with another of the rarest cues.
    common = {term for term, latest in places.items() if len(latest) == limit}
    for term, favoured in itertools.product(common, ranges[1:]):
        places[term] += shelf.holding([term], favoured, limit)
    leading = {term for cue in cues if places[term := cue.forms[0][0]]}
    rarest = sorted(leading, key=lambda term: (-rarity[term], term))[:_TERMS_PAIRED]
    for pair in itertools.combinations(rarest, 2):
        if incomplete := common.intersection(pair):
            both = shelf.holding(pair, ranges[0], _MOST_FOR_A_PAIR)
            for term in incomplete:
                places[term] += both
    return Hits(_scores(cues, places, rarity), rarity)


def _look_up(
    shelf: Shelf, cue: Cue, searched: range, limit: int, places: dict[str, list[int]]
) -> Cue:
    """Fills `places`. A cue that is common as it stands has no need of its rougher forms."""
    forms: list[tuple[str, float]] = []
    for term, sureness in cue.forms:
        if sureness < 1 and any(len(places[surer]) == limit for surer, _ in forms):
            break
        if term not in places:
            places[term] = shelf.holding([term], searched, limit)
        forms.append((term, sureness))
    return Cue(tuple(forms), cue.weight)


def _rarity(latest: list[int], searched: range, limit: int) -> float:
    """Inverse document frequency, from how far back the latest places reach."""
    seen = searched.stop - latest[-1] if len(latest) == limit else len(searched)
    return math.log(1 + max(seen, 1) / max(len(latest), 1))


def _scores(
    cues: list[Cue], places: dict[str, list[int]], rarity: dict[str, float]
) -> dict[int, float]:
    worths = [
        sorted((cue.weight * sureness * rarity[term], term) for term, sureness in cue.forms)
        for cue in cues
    ]
    whole = sum(_expected(forms, places) for forms in worths)
    scores: dict[int, float] = defaultdict(float)
    for forms in worths:
        best: dict[int, float] = {}
        for worth, term in forms:
            best |= dict.fromkeys(places[term], worth / whole)
        for place, share in best.items():
            scores[place] += share
    return scores


def _expected(forms: list[tuple[float, str]], places: dict[str, list[int]]) -> float:
    """A form that nobody ever wrote may be no word at all, so it is only half missed."""
    seen = [worth for worth, term in forms if places[term]]
    return (forms[-1][0] + max(seen)) / 2 if seen else forms[-1][0]
