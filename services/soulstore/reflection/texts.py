"""What is done to a model's words before the soul takes them.

Limits are in characters: one in tokens would cut an ordinary sentence in Russian or Greek.
"""

from collections.abc import Iterable

from services.soulstore.memory.search.terms import terms

_ALIKE = 0.6


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def line(text: str, length: int) -> str:
    return cut(" ".join(text.split()), length)


def lines(texts: Iterable[str], most: int, length: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (line(text, length) for text in texts))))[:most]


def needed(text: str, length: int) -> str:
    if not text.strip():
        raise ValueError("empty")
    return cut(text.strip(), length)


def are_alike(one: str, other: str) -> bool:
    ours, theirs = set(terms(one)), set(terms(other))
    return one == other or len(ours & theirs) > _ALIKE * max(len(ours), len(theirs))
