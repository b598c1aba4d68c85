"""Between gateway and egress, and what egress says when it refuses a call."""

from datetime import date
from enum import StrEnum

from shared.messages.base import Message, Value

CALL_HEADER = "x-metabot-call"  # `router` marks the classifier's calls in the cost report


class Refusal(StrEnum):
    """The `error.type` of egress's own HTTP errors. None is worth an immediate retry."""

    NO_TICKET = "metabot_no_ticket"  # 403: unknown, closed or past its deadline
    NOT_ALLOWED = "metabot_not_allowed"  # 403: a path, field or tool that egress does not know
    HALTED = "metabot_halted"  # 403: EMERGENCY, or shut down
    NO_KEY = "metabot_no_key"  # 403
    BUDGET = "metabot_budget"  # 402: today's cap
    SHARE = "metabot_share"  # 402: the guests' or background work's part of it
    TURN_CAP = "metabot_turn_cap"  # 402: the ticket's cap


class ReportSpend(Message):
    """Answered with `SpendReport`."""


class RaiseCap(Message):
    """Make the cap of `day` at least `to_usd`. Answered with `SpendReport`."""

    day: date
    to_usd: float


class ResetCap(Message):
    """Take back today's raise. Answered with `SpendReport`."""


class SpendLine(Value):
    name: str
    calls: int
    usd: float


class SpendReport(Value):
    day: date
    spent_usd: float
    cap_usd: float
    by_model: tuple[SpendLine, ...]
    by_purpose: tuple[SpendLine, ...]
    by_day: tuple[SpendLine, ...]  # the last 30 days that had calls, newest first
    guessed_prices: tuple[str, ...]  # models used today that were charged at the highest rate
