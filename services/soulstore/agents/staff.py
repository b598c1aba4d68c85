"""The agents that a soul has: the shipped ones, and its own, which take their place."""

import functools
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from services.soulstore.agents.definition import NAME, Agent, agent_kept_in, place_of, read
from services.soulstore.documents import Document, as_file, parse
from services.soulstore.soul import Soul

ROTA = "agents.json"
NO_SUCH_AGENT = "I have no such agent. /agents lists them."


class Shift(BaseModel):
    schedule: str
    since: datetime  # it is next due at its first moment after this


class Rota(Document):
    paused: list[str] = Field(default_factory=list)
    shifts: dict[str, Shift] = Field(default_factory=dict)


@functools.cache
def shipped() -> dict[str, bytes]:
    return {path.stem: path.read_bytes() for path in Path(__file__).parent.glob("shipped/*.md")}


def own(soul: Soul) -> list[str]:
    return [name for name in map(agent_kept_in, soul.vault.seals) if name and NAME.fullmatch(name)]


def names(soul: Soul) -> list[str]:
    return sorted({*shipped(), *own(soul)})


def file_of(soul: Soul, name: str) -> bytes:
    if place_of(name) in soul.vault.seals:
        return soul.view(place_of(name), bytes, b"")
    return shipped().get(name, b"")


def find(soul: Soul, name: str) -> Agent | str:
    """The agent, or why there is none."""
    if place_of(name) not in soul.vault.seals and name not in shipped():
        return NO_SUCH_AGENT
    return _read(name, file_of(soul, name))


@functools.lru_cache(maxsize=200)
def _read(name: str, content: bytes) -> Agent | str:
    try:
        return read(name, content)
    except ValueError as cause:
        return f"I can't read {place_of(name)}: {cause}."


def rota(soul: Soul) -> Rota:
    return soul.view(ROTA, lambda content: parse(Rota, content) if content else Rota(), Rota())


def with_shift(soul: Soul, name: str, shift: Shift | None, *, paused: bool) -> dict[str, bytes]:
    """The rota's file, with this agent's part of it changed."""
    changed = rota(soul).model_copy(deep=True)
    changed.paused = [each for each in changed.paused if each != name] + [name] * paused
    changed.shifts.pop(name, None)
    changed.shifts |= {name: shift} if shift else {}
    return {ROTA: as_file(changed)}
