"""The stages of the router that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from services.cognition.routing.signals import signal, without_signal
from shared.tiers import Route, Tier

__all__ = ["Undecided", "route", "without_signal"]


@dataclass(frozen=True)
class Undecided:
    may_be_small_talk: bool


def route(texts: Sequence[str], *, pinned: Tier | None, previous: Tier | None) -> Route | Undecided:
    if signals := [found for text in texts if (found := signal(text))]:
        return max(signals, key=lambda found: list(Tier).index(found.tier))
    if pinned:
        return Route(tier=pinned, reason="this tier is pinned")
    return Undecided(may_be_small_talk=False)
