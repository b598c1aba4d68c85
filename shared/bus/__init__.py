"""Redis Streams with at-least-once delivery.

FastStream carries the subscriptions and the wire format. This package adds what it lacks: groups
that start at the beginning, order within a lane, retries, reclaiming, dead letters, replies, and
acknowledging in the same transaction as a handler's effects.
"""

from shared.bus.bus import Bus
from shared.bus.client import NoReply, Question, Transaction
from shared.bus.consumer import REDIS_AWAY, Handler, TryLater
from shared.bus.delivery import Delivery
from shared.bus.patience import Patience

__all__ = [
    "REDIS_AWAY",
    "Bus",
    "Delivery",
    "Handler",
    "NoReply",
    "Patience",
    "Question",
    "Transaction",
    "TryLater",
]
