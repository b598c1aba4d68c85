"""Work other than a turn. Most is soulstore's, on a ticket of guardian's."""

from typing import Any

from shared.messages.base import Value
from shared.messages.turns import ForTicket, Obstacle


class Order(ForTicket):
    """It holds all that the worker needs to know. Answered with `Report`."""


class Report(Value):
    result: dict[str, Any] | None = None  # a worker's word, which soulstore checks
    obstacle: Obstacle | None = None
