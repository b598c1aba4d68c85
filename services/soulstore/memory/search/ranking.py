"""Orders messages by how likely they are to hold an answer."""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from services.soulstore.memory.search.dates import DAY, Period
from services.soulstore.memory.search.question import Question
from services.soulstore.memory.search.shelf import Card, Shelf

_SEEDS = 50
# An answer often shares no word with a question, but follows or precedes a message that does.
_SPREAD = {-4: 0.1, -3: 0.1, -2: 0.3, -1: 0.3, 1: 0.5, 2: 0.3, 3: 0.1, 4: 0.1}
_SITTING = 6 * 3600  # messages further apart than this are not neighbours
_SAME_DAY = 0.3  # of the best score in that day
_OTHER_SPEAKER = 0.4
_IN_PERIOD, _AROUND_PERIOD, _PERIOD_ALONE = 2.5, 1.75, 0.15
_TOLD_AFTERWARDS = 7 * DAY
_LONG = 400  # characters


def with_aftermath(period: Period) -> Period:
    """People tell of a day in the days after it."""
    return Period(period.start - DAY, period.stop + _TOLD_AFTERWARDS)


def _best(scores: Mapping[int, float]) -> dict[int, float]:
    """Among equals the later wins."""
    top = heapq.nlargest(_SEEDS, zip(scores.values(), scores.keys(), strict=True))
    return {place: score for score, place in top}


def rank(
    shelf: Shelf,
    question: Question,
    scores: Mapping[int, float],
    dated: list[int],
    favoured: list[range],
) -> list[tuple[float, Card]]:
    """Best first. `dated` places count without a cue; the best in `favoured` are always weighed."""
    seeds = _best(scores)
    for places in favoured:
        seeds |= _best({place: score for place, score in scores.items() if place in places})
    near = {place + step for place in seeds for step in _SPREAD}
    cards = shelf.cards({*seeds, *near, *dated})
    own = {p: scores[p] * _focus(card) for p, card in cards.items() if p in scores}
    total, days = defaultdict(float, own), defaultdict[tuple[str, float], float](float)
    for place, score in own.items():
        card = cards[place]
        days[_day(card)] = max(days[_day(card)], score)
        for step, share in _SPREAD.items():
            if (other := cards.get(place + step)) and _are_neighbours(card, other):
                total[other.place] += share * score
    top = max(own.values(), default=1)
    ranked = [
        (_weighed(question, card, (total[place] + _SAME_DAY * days[_day(card)]) / top), card)
        for place, card in cards.items()
    ]
    return sorted((each for each in ranked if each[0]), reverse=True)


def _are_neighbours(one: Card, other: Card) -> bool:
    return one.chat == other.chat and abs(one.at - other.at) < _SITTING


def _day(card: Card) -> tuple[str, float]:
    return card.chat, card.at // DAY


def _focus(card: Card) -> float:
    """A long message holds many words by chance."""
    return float(min(_LONG / max(card.size, 1), 1) ** 0.3)


def _weighed(question: Question, card: Card, score: float) -> float:
    if period := question.period:
        if period.holds(card.at):
            score = (score + _PERIOD_ALONE) * _IN_PERIOD
        elif question.cues and with_aftermath(period).holds(card.at):
            score = (score + _PERIOD_ALONE) * _AROUND_PERIOD
    if question.speakers and card.speaker not in question.speakers:
        score *= _OTHER_SPEAKER
    return score
