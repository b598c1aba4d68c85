"""Redis Streams with at-least-once delivery.

FastStream carries the subscriptions and the wire format. This package adds what it lacks: groups
that start at the beginning, order within a lane, retries, reclaiming, dead letters, replies, and
acknowledging in the same transaction as a handler's effects.
"""

from shared.bus.bus import Bus
from shared.bus.client import NoReply, Transaction
from shared.bus.consumer import Patience, TryLater
from shared.bus.delivery import Delivery

__all__ = ["Bus", "Delivery", "NoReply", "Patience", "Transaction", "TryLater"]
