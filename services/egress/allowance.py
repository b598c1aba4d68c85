"""The rules of the caps: whether a call goes, waits or is refused, and how long it may be."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from services.egress.prices import Rate, Tokens
from shared.messages.spend import Refusal

ORDINARY_ANSWER_TOKENS = 1000
WARNING_SHARE = 0.8
SMALL_USD = 0.02  # a call this cheap, such as the router's, does not queue behind dearer ones


@dataclass(frozen=True)
class Need:
    rate: Rate
    likely_prompt: Tokens
    largest_prompt: Tokens
    max_tokens: int

    @property
    def shortest_answer(self) -> int:
        return min(self.max_tokens, ORDINARY_ANSWER_TOKENS)

    @property
    def ordinary_usd(self) -> float:
        return self.rate.cost(self.likely_prompt.with_output(self.shortest_answer))

    def worst_usd(self, max_tokens: int) -> float:
        return self.rate.cost(self.largest_prompt.with_output(max_tokens))

    def affordable_tokens(self, usd: float) -> int:
        """Given that `usd` pays for an ordinary answer."""
        price = self.rate.per_output_token(self.likely_prompt)
        if not price:
            return self.max_tokens
        more = min((usd - self.ordinary_usd) / price, self.max_tokens - self.shortest_answer)
        return self.shortest_answer + int(more)


class Funds(NamedTuple):
    left: float  # the cap, less what finished calls have cost
    reserved: float = 0  # by calls in flight

    def has_room_for(self, usd: float) -> bool:
        # Alone, a call is judged by its likely prompt, or the last cents could never be spent.
        return not self.reserved or self.reserved + usd <= self.left


@dataclass(frozen=True)
class Grant:
    max_tokens: int
    reserved_usd: float


@dataclass(frozen=True)
class Wait:
    holds_the_queue: bool  # or a stream of later calls could keep it waiting for ever


UNLIMITED = Funds(math.inf)


def decide(
    need: Need, day: Funds, turn: Funds, share: Funds = UNLIMITED, *, queued: bool = False
) -> Grant | Wait | Refusal:
    """Other calls' reservations only ever delay a call. They never shorten or refuse it."""
    if not need.worst_usd(need.max_tokens):
        return Grant(need.max_tokens, reserved_usd=0)
    if need.ordinary_usd > day.left:
        return Refusal.BUDGET
    if need.ordinary_usd > share.left:
        return Refusal.SHARE
    if need.ordinary_usd > turn.left:
        return Refusal.TURN_CAP
    max_tokens = need.affordable_tokens(min(day.left, turn.left, share.left))
    # A PDF's worst case is a whole context window, which would keep every other chat waiting.
    worst = min(need.worst_usd(max_tokens), turn.left)
    if not turn.has_room_for(worst) or not share.has_room_for(worst):
        return Wait(holds_the_queue=False)
    if not day.has_room_for(worst) or (queued and worst > SMALL_USD):
        return Wait(holds_the_queue=True)
    return Grant(max_tokens, worst)


def deserves_warning(spent: float, cap: float) -> bool:
    return spent >= WARNING_SHARE * cap > 0
