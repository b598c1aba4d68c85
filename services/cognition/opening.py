"""What a turn's messages decide by themselves: its text, its route, and what to recall by."""

from collections.abc import Sequence

from services.cognition.routing.rules import Undecided, is_stock, route, without_signal
from shared.messages.base import Said
from shared.messages.turns import TakeTurn
from shared.tiers import Route, Tier

_WITH_A_FILE = Route(tier=Tier.STANDARD, reason="the message came with a file")


def as_text(said: Sequence[Said]) -> str:
    return "\n\n".join(without_signal(each.text) for each in said).strip() or "…"


def route_of(order: TakeTurn, said: Sequence[Said]) -> Route | Undecided:
    """By the person's own words, and not by what they quote."""
    texts = [each.words or ("" if each.files else each.text) for each in said]
    decision = route(texts, pinned=order.pinned, previous=order.previous, was_asked=order.was_asked)
    if not any(each.files for each in said):
        return decision
    if isinstance(decision, Undecided):
        return Undecided(may_be_small_talk=False)
    return _WITH_A_FILE if decision.tier is Tier.LIGHT else decision


def is_light(decision: Route | Undecided) -> bool:
    return isinstance(decision, Route) and decision.tier is Tier.LIGHT


def cue(order: TakeTurn, said: Sequence[Said]) -> str:
    """A light prompt has no memories. Routing takes a while, so it is asked only when it may be."""
    may_be_light = order.pinned is Tier.LIGHT or any(is_stock(each.words) for each in said)
    return "" if may_be_light and is_light(route_of(order, said)) else as_text(said)
