"""`outreach.json`: when the bot spoke first, and of what. It holds no words."""

from functools import partial

from pydantic import AwareDatetime, BaseModel, Field

from services.soulstore.documents import Document, as_file, parse
from services.soulstore.soul import Soul

OUTREACH = "outreach.json"
_KEPT = 30


class Approach(BaseModel):
    id: str  # also that of its record, if it arrived
    at: AwareDatetime
    topics: tuple[str, ...]
    sent: bool  # or else the model found nothing worth saying


class Outreach(Document):
    approaches: list[Approach] = Field(default_factory=list)


def approaches(soul: Soul) -> list[Approach]:
    """Oldest first. For reading only."""
    if OUTREACH not in soul.vault.seals:
        return []
    return soul.view(OUTREACH, partial(parse, Outreach), Outreach()).approaches


def adding(soul: Soul, approach: Approach) -> dict[str, bytes]:
    """Each kind is trimmed by itself, so that silences never make it forget being ignored."""
    every = [*approaches(soul), approach]
    kept = [a for sent in (True, False) for a in [b for b in every if b.sent == sent][-_KEPT:]]
    return {OUTREACH: as_file(Outreach(approaches=sorted(kept, key=lambda each: each.at)))}
