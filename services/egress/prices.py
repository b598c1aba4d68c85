"""What tokens cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from shared.settings import Price

MILLION = 1_000_000
LONG_PROMPT_TOKENS = 100_000
SEARCH_USD = 0.01


class Tokens(NamedTuple):
    input: int = 0  # neither read from the cache nor written to it
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    searches: int = 0  # of the web

    @property
    def prompt(self) -> int:
        return sum(self) - self.output - self.searches

    def with_output(self, output: int) -> "Tokens":
        return self._replace(output=output)


@dataclass(frozen=True)
class Rate:
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    long_prompt_factor: float = 1  # on the whole call, output included
    guessed: bool = False

    def cost(self, tokens: Tokens) -> float:
        uncached = tokens.input + 1.25 * tokens.cache_write_5m + 2 * tokens.cache_write_1h
        prompt = uncached * self.input + tokens.cache_read * self.cache_read
        output = tokens.output * self.per_output_token(tokens)
        return prompt * self._scale(tokens) + output + tokens.searches * SEARCH_USD

    def per_output_token(self, tokens: Tokens) -> float:
        return self.output * self._scale(tokens)

    def _scale(self, tokens: Tokens) -> float:
        return (self.long_prompt_factor if tokens.prompt > LONG_PROMPT_TOKENS else 1) / MILLION


BUILT_IN = {
    "claude-haiku-5-5": Rate(0.10, 0.50, 0.01, long_prompt_factor=5),
    "claude-sonnet-5-6": Rate(2, 10, 0.10),
    "claude-opus-5-6": Rate(4, 20, 0.20),
    "claude-fable-5-2": Rate(8, 40, 0.80),
    "claude-haiku-4-5": Rate(1, 5, 0.10),
    "claude-sonnet-4-6": Rate(3, 15, 0.30),
}


def rate_for(model: str, owners_prices: Mapping[str, Price]) -> Rate:
    """A model that nobody has priced gets the highest rate, so it is never free by accident."""
    known = BUILT_IN | {name: _rate(price) for name, price in owners_prices.items()}
    undated = re.sub(r"-\d{8}$", "", model)
    return (
        known.get(model)
        or known.get(undated)
        or Rate(
            input=max(rate.input for rate in known.values()),
            output=max(rate.output for rate in known.values()),
            cache_read=max(rate.cache_read for rate in known.values()),
            guessed=True,
        )
    )


def _rate(price: Price) -> Rate:
    cache_read = price.input / 10 if price.cache_read is None else price.cache_read
    return Rate(price.input, price.output, cache_read)
