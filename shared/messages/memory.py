"""Facts, recall and forgetting."""

import json
from datetime import date

from shared.messages.base import Message, Text, Value
from shared.messages.soul import Fact, Finding, Passage, SoulCommand, SoulQuery, Source
from shared.messages.turns import ForTicket

FACT_CHARACTERS = 500


class Recall(ForTicket):
    """Answered with `Recalled`."""

    words: Text
    since: date | None = None
    until: date | None = None


class Recalled(Value):
    passages: tuple[Passage, ...]
    facts: tuple[Fact, ...]
    findings: tuple[Finding, ...] = ()


class Note(ForTicket):
    """A fact that the model wants kept. Answered with `Kept`."""

    text: Text
    source: Source
    replaces: int | None


class Remember(SoulCommand):
    """Answered with `Kept`."""

    id: str
    scope: str
    text: Text
    replaces: int | None


class Kept(Value):
    number: int | None = None
    refusal: str | None = None


class ListFacts(SoulQuery):
    """Answered with `Known`."""

    scope: str
    page: int


class Known(Value):
    facts: tuple[Fact, ...]
    page: int
    pages: int
    records: int


class Selection(Value):
    """What to erase. It holds ids and no words, so that keeping it gives nothing away."""

    scope: str
    ids: tuple[str, ...]
    packed: str = "[]"  # more ids, as JSON: years of them travel far quicker as one text

    def all_ids(self) -> set[str]:
        return {*self.ids, *json.loads(self.packed)}


class FindToForget(SoulQuery):
    """Answered with `Forgettable`."""

    scope: str
    words: Text | None  # None for everything


class ListTurns(SoulQuery):
    """The turns that a `Forgettable` only counted. Answered with `ListedTurns`."""

    scope: str
    count: int
    newest: int  # its number in the index


class ListedTurns(Value):
    packed: str | None  # as in `Selection`; None after an import or an erasure in between


class Forgettable(Value):
    selection: Selection
    facts: int = 0
    turns: int = 0
    unlisted: ListTurns | None = None  # asks for those of them that the selection lacks
    reminders: int = 0
    notes: int = 0  # of the inner life, which hold the words or were drawn from these turns
    samples: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()  # that hold the words too, and are not erased
    takes_a_while: bool = False  # erasing does, in a soul of this size
    refusal: str | None = None


class Erase(Message):
    """Answered with `Erased`. It waits for all that came before it, and holds up nothing later."""

    selection: Selection


class Erased(Value):
    backups: tuple[str, ...] = ()  # the archives that still hold some of it
    spared_original: bool = False  # the soul has an earlier bot's files, which are not searched
    refusal: str | None = None


COMMANDS = (Remember, ListFacts, FindToForget, ListTurns, Erase)
