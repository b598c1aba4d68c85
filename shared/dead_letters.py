"""Reads what the services have set aside. `Transaction.bury` writes it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from redis.asyncio import Redis

from shared.streams import COGNITION, SERVERS, Service, dead_letters

# Evolved code can write anything into cognition's, so that is counted and never read.
TRUSTED = tuple(service for service in SERVERS if service is not COGNITION)


@dataclass(frozen=True)
class Letter:
    service: Service  # which set it aside
    id: str
    stream: str  # which it came on
    kind: str
    body: bytes
    reason: str

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(self.order[0] / 1000, UTC)

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(map(int, self.id.split("-")))


async def read_letters(
    redis: Redis, service: Service, newest: str = "+", oldest: str = "-", most: int | None = None
) -> list[Letter]:
    """Newest first, between two ids."""
    entries: Any = await redis.xrevrange(dead_letters(service), newest, oldest, most)
    return [_letter(service, entry, fields) for entry, fields in entries]


def _letter(service: Service, entry: bytes, fields: dict[bytes, bytes]) -> Letter:
    stream, kind, reason = (fields[name].decode() for name in (b"stream", b"kind", b"reason"))
    return Letter(service, entry.decode(), stream, kind, fields[b"body"], reason)
