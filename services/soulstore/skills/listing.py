"""Names and descriptions within a budget."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from services.soulstore.skills.package import Card, slug
from shared.tokens import clip, estimate_tokens

_DESCRIPTION_TOKENS = range(8, 300)  # a shorter one says nothing


@lru_cache(maxsize=4)
def listing(cards: tuple[Card, ...], tokens: int) -> str:
    """Descriptions shrink first, then go, and only then are names left out."""

    def described(each: int) -> str:
        return "\n".join(f"{card.name}: {clip(card.description, each)}" for card in cards)

    def named(count: int) -> str:
        rest = [f"and {len(cards) - count} more: search for them"] if count < len(cards) else []
        return ", ".join([*(card.name for card in cards[:count]), *rest])

    if fit := bisect_right(
        _DESCRIPTION_TOKENS, tokens, key=lambda n: estimate_tokens(described(n))
    ):
        return described(_DESCRIPTION_TOKENS[fit - 1])
    shorter = map(named, range(len(cards), -1, -1))
    return next(text for text in shorter if estimate_tokens(text) <= tokens)


def matching(cards: Sequence[Card], words: str) -> tuple[Card, ...]:
    """Those with any of the words, best first."""
    wanted = set(filter(None, slug(words).split("-")))

    def score(card: Card) -> int:
        return sum(2 * (word in card.name) + (word in card.description.lower()) for word in wanted)

    return tuple(sorted(filter(score, cards), key=score, reverse=True))
