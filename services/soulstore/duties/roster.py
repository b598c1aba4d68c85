"""`duties.json`: which duties are done, how often each was tried, and what waits to be sent."""

from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from services.soulstore.documents import Document, as_file, parse
from services.soulstore.duties.duty import Deed
from services.soulstore.soul import Soul

ROSTER = "duties.json"
_REMEMBERED = timedelta(days=40)


class Effort(BaseModel):
    at: datetime
    tries: int = 0
    usd: float = 0
    not_before: datetime | None = None
    is_over: bool = False


class Letter(BaseModel):
    stream: str
    kind: str
    body: str


class Roster(Document):
    efforts: dict[str, Effort] = Field(default_factory=dict)
    unsent: list[Letter] = Field(default_factory=list)


def roster(soul: Soul) -> Roster:
    """For reading only."""
    return soul.view(ROSTER, _read, Roster())


def _read(content: bytes) -> Roster:
    return parse(Roster, content) if content else Roster()


def note(soul: Soul, name: str, effort: Effort, action: str, by: str, deed: Deed) -> None:
    stored, now = _read(soul.vault.read(ROSTER)), soul.clock.now()
    recent = {n: each for n, each in stored.efforts.items() if now - each.at < _REMEMBERED}
    stored.efforts = recent | {name: effort}
    stored.unsent += [
        Letter(stream=stream.name, kind=type(message).__name__, body=message.model_dump_json())
        for stream, message in deed.send
    ]
    soul.write(action, by, append=deed.append, replace={**deed.replace, ROSTER: as_file(stored)})


def strike(soul: Soul, sent: list[Letter]) -> None:
    stored = _read(soul.vault.read(ROSTER))
    stored.unsent = [letter for letter in stored.unsent if letter not in sent]
    soul.write("sent", "soulstore", replace={ROSTER: as_file(stored)})
