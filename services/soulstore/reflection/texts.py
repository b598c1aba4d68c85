"""What is done to a model's words before the soul takes them."""

from collections.abc import Iterable

from services.soulstore.memory.search.terms import terms
from shared.tokens import clip

_ALIKE = 0.6


def line(text: str, tokens: int) -> str:
    return clip(" ".join(text.split()), tokens)


def lines(texts: Iterable[str], most: int, tokens: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (line(text, tokens) for text in texts))))[:most]


def needed(text: str, tokens: int) -> str:
    if not text.strip():
        raise ValueError("empty")
    return clip(text.strip(), tokens)


def are_alike(one: str, other: str) -> bool:
    ours, theirs = set(terms(one)), set(terms(other))
    return one == other or len(ours & theirs) > _ALIKE * max(len(ours), len(theirs))
