"""One scope's turns by their time, with how each went. Those that the bot began are left out."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from shared.messages.base import Handling

_PLAIN = Handling()


@dataclass(frozen=True)
class Asked:
    id: str
    at: datetime
    outcome: str
    tier: str | None
    handling: Handling


@dataclass(frozen=True)
class Past:
    db: sqlite3.Connection
    scope: str

    def between(self, since: datetime, until: datetime, most: int) -> list[Asked]:
        """The latest, oldest first."""
        rows = self.db.execute(
            "SELECT record, at, outcome, tier, handling FROM turns"
            " WHERE scope = ? AND asked AND at >= ? AND at < ? ORDER BY at DESC LIMIT ?",
            (self.scope, since.timestamp(), until.timestamp(), most),
        )
        return [_asked(*row) for row in rows][::-1]

    def moments(self, most: int, *, latest: bool = False) -> list[datetime]:
        """Of the first turns or the latest, oldest first."""
        first = "SELECT at FROM turns WHERE scope = ? AND asked ORDER BY at LIMIT ?"
        last = "SELECT at FROM turns WHERE scope = ? AND asked ORDER BY at DESC LIMIT ?"
        rows = self.db.execute(last if latest else first, (self.scope, most))
        return sorted(datetime.fromtimestamp(at, UTC) for (at,) in rows)

    def words(self, exchange: str) -> tuple[str, str]:
        """The person's own, without what they quoted or passed on, and the reply."""
        rows = self.db.execute(
            "SELECT speaker, coalesce(own, text) FROM messages"
            " WHERE record = ? AND (speaker IS NULL OR number IS NOT NULL) ORDER BY place",
            [exchange],
        ).fetchall()
        said = (line for speaker, text in rows if speaker is not None for line in text.splitlines())
        own = "\n".join(line for line in said if not line.startswith("> "))
        return own, "".join(text for speaker, text in rows if speaker is None)


def _asked(record: str, at: float, outcome: str, tier: str | None, stored: Any) -> Asked:
    handling = Handling.model_validate_json(stored) if stored else _PLAIN
    return Asked(record, datetime.fromtimestamp(at, UTC), outcome, tier, handling)
