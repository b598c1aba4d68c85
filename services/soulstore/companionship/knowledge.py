"""What the bot has found on the web, and which of it bears on a message."""

from collections.abc import Set
from datetime import date, datetime
from functools import lru_cache

from services.soulstore.memory.notes import Entry
from services.soulstore.memory.search.terms import terms
from services.soulstore.notebooks import Notebook
from services.soulstore.soul import Soul
from shared.messages.memory import Recall
from shared.messages.soul import Finding

_CHARACTERS_READ = 2000
_SHOWN_UNASKED, _SHOWN_WHEN_SOUGHT = 2, 5
_MOST, _SOME = 0.5, 0.3


class Learnt(Entry):
    question: str
    text: str
    sources: tuple[str, ...]

    @property
    def finding(self) -> Finding:
        return Finding(
            at=self.timestamp, question=self.question, text=self.text, sources=self.sources
        )


KNOWLEDGE = Notebook("knowledge.jsonl", Learnt)


@lru_cache(maxsize=10_000)
def terms_of(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def unasked(soul: Soul, text: str) -> tuple[Finding, ...]:
    """For a turn's prompt: the message has to be about what was asked."""
    entries = KNOWLEDGE.entries(soul).values()
    wanted, scored = set(terms(text[:_CHARACTERS_READ]) if entries else ()), []
    for each in entries:
        asked = terms_of(each.question)
        if shared := wanted & asked:
            of_question = _share(shared, asked) if len(shared) > 1 else 0
            scored.append((max(_share_of(wanted, each), of_question), each))
    return _best(scored, _MOST, _SHOWN_UNASKED)


def sought(soul: Soul, search: Recall, local: datetime) -> tuple[Finding, ...]:
    wanted = set(terms(search.words[:_CHARACTERS_READ]))
    since, until = search.since or date.min, search.until or date.max
    scored = [
        (_share_of(wanted, each), each)
        for each in (KNOWLEDGE.entries(soul).values() if wanted else ())
        if since <= each.timestamp.astimezone(local.tzinfo).date() <= until
    ]
    return _best(scored, _SOME, _SHOWN_WHEN_SOUGHT)


def _share_of(wanted: Set[str], entry: Learnt) -> float:
    return _share(wanted & terms_of(entry.question) | wanted & terms_of(entry.text), wanted)


def _share(part: Set[str], whole: Set[str]) -> float:
    """By length, since a long word is a rare one in any language."""
    return sum(map(len, part)) / sum(map(len, whole))


def _best(scored: list[tuple[float, Learnt]], above: float, most: int) -> tuple[Finding, ...]:
    """Among equals the later wins."""
    ranked = sorted((each for each in scored if each[0] > above), key=lambda each: each[0])
    return tuple(entry.finding for _, entry in reversed(ranked[-most:]))
