"""Finds what a person wants forgotten, for the question that comes before erasing."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from services.soulstore import notebooks
from services.soulstore.memory.facts import FactRecord, held
from services.soulstore.memory.forgetting import holds_words
from services.soulstore.memory.selecting import Sought
from services.soulstore.reminders import book
from services.soulstore.skills.reading import holding
from services.soulstore.soul import Soul
from shared.messages.base import OWNER
from shared.messages.memory import FindToForget, Forgettable, ListedTurns, ListTurns, Selection
from shared.messages.reminders import Reminder
from shared.tokens import clip

_SAMPLES = 5
_ERASED_AT_ONCE = 200_000  # bytes of logs


@dataclass(frozen=True)
class _Found:
    facts: Sequence[FactRecord]
    turns: Collection[str] = ()
    unlisted: ListTurns | None = None
    reminders: Sequence[Reminder] = ()
    notes: Collection[str] = ()
    messages: Sequence[tuple[str, str]] = ()  # those that matched: the record's id and the text
    skills: tuple[str, ...] = ()


def find(soul: Soul, query: FindToForget) -> Forgettable:
    soul.index.catch_up(soul.vault)
    if query.words is None:
        found = _everything(soul, query.scope)
    elif re.fullmatch(r"#[0-9]{1,9}", query.words):
        found = _one_fact(soul, query.scope, int(query.words[1:]))
    else:
        found = _holding(soul, query.scope, query.words)
    samples = [
        *(each.text for each in found.reminders[-_SAMPLES:]),
        *(each.text for each in found.facts[-_SAMPLES:]),
        *(text for _, text in found.messages[-_SAMPLES:]),
    ]
    ids = (
        *found.turns,
        *(each.id for each in found.facts),
        *(each.id for each in found.reminders),
        *found.notes,
    )
    return Forgettable(
        selection=Selection(scope=query.scope, ids=ids),
        facts=len(found.facts),
        turns=len(found.turns) + (found.unlisted.count if found.unlisted else 0),
        unlisted=found.unlisted,
        reminders=len(found.reminders),
        notes=len(found.notes),
        samples=tuple(clip(" ".join(text.split()), 25) for text in samples),
        skills=found.skills,
        takes_a_while=_size(soul) > _ERASED_AT_ONCE,
    )


def list_turns(soul: Soul, query: ListTurns) -> ListedTurns:
    count, packed = soul.index.everything(query.scope, query.newest)
    return ListedTurns(packed=packed if count == query.count else None)


def _everything(soul: Soul, scope: str) -> _Found:
    known = _facts(soul, scope)
    unlisted = ListTurns(
        scope=scope, count=soul.index.count(scope), newest=soul.index.newest_turn()
    )
    return _Found(
        facts=known,
        turns=soul.index.lacking(_origins(known)),  # their records may still be on the way
        unlisted=unlisted if unlisted.count else None,
        reminders=_reminders(soul, scope),
        notes=notebooks.to_forget(soul, None, set()) if scope == OWNER else (),
    )


def _one_fact(soul: Soul, scope: str, number: int) -> _Found:
    """With the exchange that it came from, but not that exchange's other facts."""
    matched = [each for each in _facts(soul, scope) if each.number == number]
    turns = _origins(matched)
    notes = notebooks.to_forget(soul, "", turns) if scope == OWNER else ()
    return _Found(facts=matched, turns=turns, notes=notes)


def _holding(soul: Soul, scope: str, words: str) -> _Found:
    """A fact takes along the exchange that it came from, and an exchange its facts."""
    sought, known = Sought(words), _facts(soul, scope)
    messages = soul.index.matching(scope, words)
    matched = [each for each in known if sought.is_in(each.text)]
    turns = {record for record, _ in messages} | _origins(matched)
    numbers = {each.number for each in matched}
    return _Found(
        facts=[each for each in known if each.number in numbers or each.turn in turns],
        turns=turns,
        reminders=[each for each in _reminders(soul, scope) if sought.is_in(each.text)],
        notes=notebooks.to_forget(soul, words, turns) if scope == OWNER else (),
        messages=messages,
        skills=holding(soul, words) if words and scope == OWNER else (),
    )


def _facts(soul: Soul, scope: str) -> list[FactRecord]:
    return [each.record for each in held(soul, scope)]


def _origins(some: Sequence[FactRecord]) -> set[str]:
    return {each.turn for each in some if each.turn}


def _reminders(soul: Soul, scope: str) -> list[Reminder]:
    return [each for each in book.held(soul) if each.scope == scope and each.text]


def _size(soul: Soul) -> int:
    return sum(seal.size for name, seal in soul.vault.seals.items() if holds_words(name))
