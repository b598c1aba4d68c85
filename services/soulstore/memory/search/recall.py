"""Decides how much a message deserves to recall, and fills that room."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from services.soulstore.memory.search import hits, ranking
from services.soulstore.memory.search.dates import Period
from services.soulstore.memory.search.excerpt import excerpt
from services.soulstore.memory.search.question import Question, understand
from services.soulstore.memory.search.shelf import Card, Shelf
from shared.messages.soul import Passage

AROUND_A_PASSAGE = 20  # characters for its date and speaker
_LONGEST_PASSAGE, _DATED = 800, 100


class Appetite(NamedTuple):
    needed: float  # the share of the cues that a message must hold
    room: float  # the share of the characters that may be used
    tail: float  # what scores less than this share of the best is left out


_SOUGHT = Appetite(needed=0, room=1, tail=0)
_PERSONAL = Appetite(needed=0.25, room=0.3, tail=0.3)
_IN_PASSING = Appetite(needed=0.6, room=0.15, tail=0.45)


def search(
    shelf: Shelf, text: str, now: datetime, characters: int, within: Period | None
) -> tuple[Passage, ...]:
    question = understand(text, now, shelf)
    return _recall(shelf, question, _SOUGHT, characters, within, set())


def unasked(
    shelf: Shelf,
    text: str,
    now: datetime,
    characters: int,
    within: Period | None,
    besides: list[str],
) -> tuple[Passage, ...]:
    """For a turn's prompt, where every character is paid for. `besides` are records in it."""
    shown = shelf.places_of(besides)
    if sum(place in shelf.places for place in shown) == len(shelf.places):
        return ()
    question = understand(text, now, shelf)
    return _recall(shelf, question, _appetite(question, now), characters, within, shown)


def _appetite(question: Question, now: datetime) -> Appetite:
    is_past = bool(question.period and question.period.stop <= now.timestamp())
    if question.speakers or question.is_recollecting:
        return _SOUGHT
    if is_past and (question.is_personal or not question.cues):
        return _SOUGHT
    return _PERSONAL if question.is_personal else _IN_PASSING


def _recall(
    shelf: Shelf,
    question: Question,
    appetite: Appetite,
    characters: int,
    within: Period | None,
    shown: Set[int],
) -> tuple[Passage, ...]:
    if within and not question.cues:
        question = replace(question, period=within)
    ranges = [shelf.extent(within) if within else shelf.places]
    dated: list[int] = []
    if period := question.period:
        told = ranking.with_aftermath(period)
        ranges.append(shelf.extent(told))
        if appetite is _SOUGHT:
            dated = shelf.during(period, _DATED) + shelf.during(told, _DATED)
    found = hits.find(shelf, question.cues, ranges)
    scores = {p: s for p, s in found.scores.items() if s >= appetite.needed and p not in shown}
    ranked = [
        (score, card)
        for score, card in ranking.rank(shelf, question, scores, dated, ranges[1:])
        if card.place not in shown and (not within or within.holds(card.at))
    ]
    worthy = (card for score, card in ranked if score >= appetite.tail * ranked[0][0])
    return _fill(shelf, worthy, found.rarity, int(characters * appetite.room))


def _fill(
    shelf: Shelf, cards: Iterable[Card], rarity: Mapping[str, float], room: int
) -> tuple[Passage, ...]:
    longest = min(_LONGEST_PASSAGE, room // 2 - AROUND_A_PASSAGE)
    chosen: dict[tuple[float, int], Passage] = {}
    seen = set()
    for card in cards if longest > AROUND_A_PASSAGE else ():
        if min(card.size, longest) + AROUND_A_PASSAGE > room:
            continue
        passage = shelf.passage(card.place)
        if passage.text.strip() and passage.text not in seen:
            seen.add(passage.text)
            text = excerpt(passage.text, rarity, longest)
            chosen[card.at, card.place] = passage.model_copy(update={"text": text})
            room -= len(text) + AROUND_A_PASSAGE
    return tuple(chosen[key] for key in sorted(chosen))
