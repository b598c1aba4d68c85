"""What a piece of background work is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from services.soulstore.soul import Soul
from shared.messages.base import Message
from shared.messages.duties import Order
from shared.messages.turns import Obstacle
from shared.streams import Stream


@dataclass(frozen=True)
class Deed:
    """Changes to the soul and messages, which happen together. A message may be sent twice."""

    append: Mapping[str, bytes] = field(default_factory=dict)
    replace: Mapping[str, bytes | None] = field(default_factory=dict)
    send: Sequence[tuple[Stream, Message]] = ()


@dataclass(frozen=True)
class Outcome:
    usd: float  # of all its tries
    result: Mapping[str, Any] = field(default_factory=dict)
    obstacle: Obstacle | None = None


@dataclass(frozen=True)
class Duty:
    name: str  # such as `diary:2027-03-01`. A name is done once, or given up after a few tries
    purpose: str  # in /cost and in the ledger
    # It raises ValueError for a result that it cannot take, which makes that a failed try.
    finish: Callable[[Soul, Outcome], Deed]
    order: Callable[[Soul, str], Order] | None = None  # by ticket id. None: it needs no model
    give_up: Callable[[Soul, Outcome], Deed] = lambda *_: Deed()
    # Each time that it is held up by something that will pass.
    wait: Callable[[Soul, Obstacle], Deed] | None = None
    tools: tuple[str, ...] = ()
    cap_usd: float | None = None  # for all its tries
    exploring: bool = False  # it is the first to wait when the bot is tired


# What is due at this local time. A running duty that is no longer among them is stopped.
# It is asked on every heartbeat, so it has to be cheap.
Source = Callable[[Soul, datetime], Iterable[Duty]]
