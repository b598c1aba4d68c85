"""What a message asks of memory: its cues, and whom and when it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from services.soulstore.memory.search import dates, vocabulary
from services.soulstore.memory.search.dates import Period
from services.soulstore.memory.search.shelf import Shelf
from services.soulstore.memory.search.terms import root, stem
from services.soulstore.memory.search.vocabulary import fold, is_unspaced

_CHARACTERS_READ, _MOST_CUES = 1000, 14  # half from each end, where a long paste has its question
_ROOT, _LONE_CHARACTER, _NAME = 0.6, 0.5, 0.15
_IDEOGRAPH_WEIGHT, _LETTER_WEIGHT = 0.6, 0.3
_IS_IDEOGRAPH = re.compile(f"[{vocabulary.HAN}{vocabulary.HANGUL}]").match


class Cue(NamedTuple):
    """A word or a character. A message counts it once, in the best form that it holds."""

    forms: tuple[tuple[str, float], ...]  # each a term, and how sure a sign it is
    weight: float = 1


@dataclass(frozen=True)
class Question:
    cues: list[Cue]
    speakers: set[str]
    period: Period | None
    is_personal: bool
    is_recollecting: bool


def understand(text: str, now: datetime, shelf: Shelf) -> Question:
    if len(text) > _CHARACTERS_READ:
        text = f"{text[: _CHARACTERS_READ // 2]} {text[-_CHARACTERS_READ // 2 :]}"
    span = shelf.span()
    period, rest = dates.read(fold(text), now, span.stop if span else now.timestamp())
    everything = vocabulary.words(rest)
    words = vocabulary.meaningful(everything)
    named = _speakers_in(text, words, shelf)
    cues = list(dict.fromkeys(_cues(words, set(named.values()))))
    if len(cues) > _MOST_CUES:
        cues = cues[: _MOST_CUES // 2] + cues[-_MOST_CUES // 2 :]
    return Question(
        cues,
        set(named),
        period,
        is_personal=vocabulary.sounds("personal", everything),
        is_recollecting=vocabulary.sounds("recollecting", everything)
        and not vocabulary.sounds("seeking_advice", everything),
    )


def _speakers_in(text: str, words: list[str], shelf: Shelf) -> dict[str, str]:
    """Each speaker whose first name is among `words`, and how it is written there."""
    unspaced = " ".join(filter(is_unspaced, words))
    capitalised = [fold(word) for word in re.findall(r"\w{3,}", text)[1:] if word.istitle()]
    named = {}
    for speaker in shelf.speakers():
        for name in vocabulary.words(speaker)[:1]:
            if name in words or (len(name) > 1 and name in unspaced):
                named[speaker] = name
            elif forms := [w for w in capitalised if w in words and _is_form_of(name, w)]:
                named[speaker] = forms[0]
    return named


def _is_form_of(name: str, word: str) -> bool:
    """Shortened or inflected."""
    return name.startswith(word) or (root(word) or word) == root(name)


def _cues(words: list[str], names: set[str]) -> Iterator[Cue]:
    """A speaker's name counts for little, since it mostly stands in what others say to them."""
    for word in words:
        if is_unspaced(word):
            for piece in vocabulary.pieces(word):
                for part in re.split(f"({vocabulary.either(names)})", piece) if names else [piece]:
                    yield from _characters(part, _NAME if part in names else 1)
        else:
            rough = [(term, _ROOT)] if (term := root(word)) else []
            yield Cue(((stem(word), 1), *rough), _NAME if word in names else 1)


def _characters(run: str, weight: float) -> Iterator[Cue]:
    """Where words end is unknown, so a character is found with either neighbour, or alone."""
    for at, character in enumerate(run):
        forms = [(run[i : i + 2], 1.0) for i in (at - 1, at) if 0 <= i < len(run) - 1]
        if _IS_IDEOGRAPH(character):
            alone = character, _LONE_CHARACTER if forms else 1
            yield Cue((*forms, alone), weight * _IDEOGRAPH_WEIGHT)
        elif forms:
            yield Cue(tuple(forms), weight * _LETTER_WEIGHT)
