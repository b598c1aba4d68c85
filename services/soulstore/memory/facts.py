"""Facts about a person: small entries with a source, which a newer one can supersede."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from services.soulstore.documents import as_line
from services.soulstore.memory.search.terms import terms
from services.soulstore.soul import Soul
from shared.messages.memory import FACT_CHARACTERS, Kept, Known, ListFacts, Note, Remember
from shared.messages.soul import Fact, Source
from shared.tickets import EVOLUTION, TEST_TURN, Ticket
from shared.tokens import estimate_tokens

FACTS = "facts.jsonl"
MOST_FACTS, MOST_IN_A_TURN = 5000, 20
_TOKENS_AT_HAND, _TOKENS_AROUND_A_FACT = 500, 8
_RELEVANT_SHOWN, _PAGE = 8, 25
_SHARED_UNASKED = 0.25


class FactRecord(BaseModel, hide_input_in_errors=True):
    type: Literal["fact"] = "fact"
    id: str
    at: datetime
    scope: str
    number: int  # what people and the model call it, within its scope
    text: str
    source: Source
    turn: str | None = None  # the exchange that it came from


class Superseded(BaseModel):
    """A line of its own, so that erasing the newer fact does not bring the older one back."""

    type: Literal["superseded"] = "superseded"
    id: str  # of the older fact
    at: datetime
    scope: str


_LINE: TypeAdapter[FactRecord | Superseded] = TypeAdapter(
    Annotated[FactRecord | Superseded, Field(discriminator="type")]
)


@dataclass(frozen=True)
class Held:
    record: FactRecord
    superseded: bool = False

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.record.text))

    @cached_property
    def fact(self) -> Fact:
        shown = self.record.model_dump(include={"number", "at", "text", "source"})
        return Fact(**shown, superseded=self.superseded)


_ByScope = dict[str, dict[str, Held]]  # and then by id


def held(soul: Soul, scope: str) -> Sequence[Held]:
    """Oldest first."""
    return list(soul.log_view(FACTS, _with, _ByScope()).get(scope, {}).values())


def _with(known: _ByScope, lines: Iterable[bytes]) -> _ByScope:
    """What is known keeps its terms, which for thousands of facts take long to make."""
    found = {scope: dict(by_id) for scope, by_id in known.items()}
    for line in lines:
        with suppress(ValueError, KeyError):  # a line that the owner wrote and accepted
            match _LINE.validate_json(line):
                case FactRecord() as record:
                    found.setdefault(record.scope, {})[record.id] = Held(record)
                case Superseded() as older:
                    by_id = found[older.scope]
                    by_id[older.id] = Held(by_id[older.id].record, superseded=True)
    return found


def newest(soul: Soul, scope: str) -> tuple[Fact, ...]:
    """The facts that every prompt holds. Hearsay is never among them."""
    chosen, room = [], _TOKENS_AT_HAND
    for fact in (each.fact for each in reversed(held(soul, scope))):
        if not fact.superseded and not fact.is_hearsay:
            room -= estimate_tokens(fact.text) + _TOKENS_AROUND_A_FACT
            if room < 0:
                break
            chosen.append(fact)
    return tuple(reversed(chosen))


def relevant(soul: Soul, scope: str, text: str, superseded_too: bool = False) -> tuple[Fact, ...]:
    return _best(held(soul, scope), lambda each: superseded_too or not each.superseded, text, 0)


def unasked(
    soul: Soul, scope: str, text: str, at_hand: Iterable[Fact], thread: Set[str]
) -> tuple[Fact, ...]:
    """For a turn's prompt, which has the facts `at_hand` and the exchanges of `thread` already."""
    shown = {fact.number for fact in at_hand}

    def is_news(each: Held) -> bool:
        if each.superseded or each.record.number in shown:
            return False
        return each.record.turn not in thread or each.fact.is_hearsay  # the thread has no pages

    return _best(held(soul, scope), is_news, text, _SHARED_UNASKED)


def _best(
    known: Sequence[Held], counts: Callable[[Held], bool], text: str, needed: float
) -> tuple[Fact, ...]:
    """`needed` is the share of the fact or of the text, in letters, that both must have."""
    if not known or not (wanted := set(terms(text[:2000]))):
        return ()
    hits = [
        (each, common)
        for each in known
        if (common := each.terms & wanted)
        and counts(each)
        and _letters(common) >= needed * min(_letters(each.terms), _letters(wanted))
    ]
    frequency = Counter(term for _, common in hits for term in common)
    hits.sort(key=lambda hit: sum(math.log(1 + len(known) / frequency[t]) for t in hit[1]))
    return tuple(sorted((each.fact for each, _ in hits[-_RELEVANT_SHOWN:]), key=lambda f: f.number))


def _letters(some: Iterable[str]) -> int:
    return sum(map(len, some))


def page(soul: Soul, query: ListFacts) -> Known:
    everything = held(soul, query.scope)[::-1]
    pages = math.ceil(len(everything) / _PAGE)
    number = max(min(query.page, pages), 1)
    facts = tuple(each.fact for each in everything[(number - 1) * _PAGE : number * _PAGE])
    return Known(facts=facts, page=number, pages=pages, records=soul.index.count(query.scope))


def keep_for_person(soul: Soul, command: Remember) -> Kept:
    return _keep(soul, command.scope, command.id, command.text, "person", command.replaces)


def keep_missed(soul: Soul, scope: str, turn: str, text: str) -> Kept:
    """What the person said in that exchange, and nobody noted at the time."""
    return _keep(soul, scope, turn, text, "person", None, turn, "reflection")


def keep_for_model(soul: Soul, ticket: Ticket, note: Note) -> Kept:
    if ticket.purpose in (EVOLUTION, TEST_TURN):
        return Kept(refusal="This turn has nobody to remember things about.")
    if sum(each.record.turn == ticket.id for each in held(soul, ticket.scope)) >= MOST_IN_A_TURN:
        return Kept(refusal="That is enough facts for one turn.")
    source = note.source
    if source in ("person", "import"):  # which is not the model's to say, if others' words came in
        source = ticket.hearsay or "person"
    turn = ticket.id
    return _keep(soul, ticket.scope, turn, note.text, source, note.replaces, turn, ticket.worker)


def _keep(
    soul: Soul,
    scope: str,
    occasion: str,
    text: str,
    source: Source,
    replaces: int | None,
    turn: str | None = None,
    by: str = "gateway",
) -> Kept:
    if not soul.vault.has_verified(FACTS):
        return Kept(refusal="My facts were changed from outside. My owner has to settle that.")
    text, known, now = " ".join(text.split()), held(soul, scope), soul.clock.now()
    fact_id = hashlib.sha256(f"{occasion} {text}".encode()).hexdigest()[:16]
    number = max((each.record.number for each in known), default=0) + 1
    new = FactRecord(
        id=fact_id, at=now, scope=scope, number=number, text=text, source=source, turn=turn
    )
    for each in known:
        is_same = not each.superseded and (each.record.text, each.record.source) == (text, source)
        if each.record.id == fact_id or (is_same and replaces in (None, each.record.number)):
            return Kept(number=each.record.number)
    older = next((each for each in known if each.record.number == replaces), None)
    if refusal := _refusal(Held(new).fact, replaces, older, len(known)):
        return Kept(refusal=refusal)
    lines = as_line(new)
    if older:
        lines += as_line(Superseded(id=older.record.id, at=now, scope=scope))
    soul.write("fact", by, append={FACTS: lines})
    return Kept(number=number)


def _refusal(new: Fact, replaces: int | None, older: Held | None, count: int) -> str | None:
    if not 0 < len(new.text) <= FACT_CHARACTERS:
        return f"A fact has 1 to {FACT_CHARACTERS} characters."
    if count >= MOST_FACTS:
        return f"I hold {MOST_FACTS:,} facts already. /forget makes room."
    if replaces is not None and not older:
        return f"There is no fact #{replaces}."
    if older and new.is_hearsay and not older.fact.is_hearsay:
        return "What came from elsewhere cannot replace what the person said."
    return None
