"""One day's spending, as its file holds it."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field

from services.egress.prices import Tokens
from services.egress.shares import Share
from shared.messages.spend import SpendLine


class Line(BaseModel):
    """One call, or the sum of all that share a model, a purpose and a share."""

    model: str
    purpose: str
    share: Share | None = None
    calls: int = 1
    usd: float
    tokens: dict[str, int] = Field(default_factory=lambda: Tokens()._asdict())
    guessed_price: bool = False


class Day(BaseModel):
    version: Literal[1] = 1
    lines: list[Line] = Field(default_factory=list)
    in_flight: dict[str, Line] = Field(default_factory=dict)  # charged if the process is killed
    raised_to_usd: float = 0
    warned_at_caps: list[float] = Field(default_factory=list)

    @property
    def spent_usd(self) -> float:
        return sum(line.usd for line in self.lines)

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)

    def spent_from(self, share: Share) -> float:
        return sum(line.usd for line in self.lines if line.share == share)

    def charge(self, call: Line) -> None:
        for line in self.lines:
            if (line.model, line.purpose, line.share) == (call.model, call.purpose, call.share):
                line.calls += call.calls
                line.usd += call.usd
                line.tokens = {k: n + line.tokens.get(k, 0) for k, n in call.tokens.items()}
                line.guessed_price |= call.guessed_price
                return
        self.lines.append(call)

    def charge_abandoned_calls(self) -> None:
        while self.in_flight:
            self.charge(self.in_flight.popitem()[1])

    def totals(self, name_of: Callable[[Line], str]) -> tuple[SpendLine, ...]:
        """Dearest first."""
        groups: dict[str, list[Line]] = {}
        for line in self.lines:
            groups.setdefault(name_of(line), []).append(line)
        totals = (
            SpendLine(
                name=name,
                calls=sum(line.calls for line in lines),
                usd=sum(line.usd for line in lines),
            )
            for name, lines in groups.items()
        )
        return tuple(sorted(totals, key=lambda total: -total.usd))
