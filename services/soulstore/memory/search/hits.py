"""Scores messages by the cues that they hold, reading a bounded part of the index."""

import math
from collections import defaultdict
from dataclasses import dataclass

from services.soulstore.memory.search.question import Cue
from services.soulstore.memory.search.shelf import Shelf, all_of, any_of

_POSTINGS_READ, _MOST_FOR_A_TERM = 6000, 600
_TERMS_COMBINED = 5


@dataclass(frozen=True)
class Hits:
    scores: dict[int, float]  # by place; 1 for a message that holds every cue
    rarity: dict[str, float]  # by term


def find(shelf: Shelf, cues: list[Cue], ranges: list[range]) -> Hits:
    """Rarity is judged in the first of `ranges`."""
    terms = list(dict.fromkeys(term for cue in cues for term, _ in cue.forms))
    limit = min(_POSTINGS_READ // max(len(terms) * len(ranges), 1), _MOST_FOR_A_TERM)
    places = {term: shelf.holding(all_of([term]), ranges[0], limit) for term in terms}
    rarity = {term: _rarity(places[term], ranges[0], limit) for term in terms}
    common = [term for term in terms if len(places[term]) == limit]
    for term in common:
        for more in ranges[1:]:
            places[term] += shelf.holding(all_of([term]), more, limit)

    # Of a common term only the latest places are read. Older ones count beside a rarer cue.
    leading = {cue.forms[0][0] for cue in cues if places[cue.forms[0][0]]}
    rarest = sorted(leading, key=lambda term: (-rarity[term], term))[:_TERMS_COMBINED]
    for rank, term in enumerate(rarest):
        if rank and term in common:
            together = f"{all_of([term])} AND {any_of(rarest[:rank])}"
            both = shelf.holding(together, ranges[0], limit)
            places[term] += both
            for rarer in set(rarest[:rank]).intersection(common) if both else ():
                places[rarer] += shelf.holding(all_of([term, rarer]), ranges[0], limit)
    return Hits(_scores(cues, places, rarity), rarity)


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
    # A pair of characters that was never seen is mostly no word, and is not missed.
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
    seen = [worth for worth, term in forms if places[term]]
    return (forms[-1][0] + max(seen)) / 2 if seen else forms[-1][0]
