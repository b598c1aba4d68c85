"""Looking back: the owner's commands, soulstore's orders, and the forms that a model fills in."""

from datetime import date
from typing import Literal

from shared.messages.base import Text, Value
from shared.messages.duties import Order
from shared.messages.soul import Character, SoulCommand, SoulQuery

REMOVE_LESSON = "unlearn"  # a button's verb
Shelf = Literal["reflect", "lessons", "diary", "dreams"]  # each is named after its command
Reaction = Literal["liked", "disliked", "withdrawn"]
DreamKind = Literal["anxiety", "growth", "aspiration", "connection", "pattern"]


class Browse(SoulQuery):
    """Answered with `Page`."""

    shelf: Shelf
    page: int


class ReflectNow(SoulCommand):
    """Answered with `Done`. The reflection follows as a notice."""

    id: str


class RemoveLesson(SoulCommand):
    """Answered with `Done`."""

    number: int


class React(SoulCommand):
    """The owner's 👍 or 👎 on an answer in private."""

    exchange: str
    verdict: Reaction


class Recounted(Value):
    """One exchange, with nothing in it from a forward, a file or the web."""

    id: str
    at: str
    kind: str
    owner: str
    you: str | None  # None: withheld
    signs: tuple[str, ...] = ()  # of how it went


class LookBack(Order):
    character: Character
    day: date
    turns: tuple[Recounted, ...]  # oldest first


class Reflect(LookBack):
    """Results in `Findings`."""

    earlier_wishes: tuple[Recounted, ...] = ()
    known_facts: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()
    dropped_lessons: tuple[str, ...] = ()
    record: tuple[str, ...] = ()
    workload: str = ""
    may_set_goal: bool = False


class WriteDiary(LookBack):
    """Results in `DiaryPage`."""


class HaveDream(LookBack):
    """Results in `Dreamt`."""

    kind: DreamKind


class Citation(Value):
    turn: str
    quote: Text  # of the owner's words there


class MissedFact(Citation):
    fact: Text


class Correction(Citation):
    wrong_turn: str


class NewLesson(Value):
    lesson: Text
    turns: tuple[str, ...]


class TraitNudge(Value):
    trait: str
    direction: Literal["up", "down"]


class Goal(Value):
    goal: Text
    reason: Text
    evidence: tuple[Citation, ...]


class ToAskAfter(Citation):
    about: Text
    after: str  # a date, but one that is not must not spoil the rest


class Findings(Value):
    insights: tuple[Text, ...]
    mood_assessment: Text = ""
    growth_notes: Text = ""
    topics: tuple[Text, ...] = ()
    facts: tuple[MissedFact, ...] = ()
    corrections: tuple[Correction, ...] = ()
    lessons: tuple[NewLesson, ...] = ()
    traits: tuple[TraitNudge, ...] = ()
    questions: tuple[Text, ...] = ()
    follow_ups: tuple[ToAskAfter, ...] = ()
    wishes: tuple[Citation, ...] = ()
    goal: Goal | None = None


class DiaryPage(Value):
    content: Text
    themes: tuple[Text, ...] = ()


class Dreamt(Value):
    content: Text
    question: Text
    symbols: tuple[Text, ...] = ()
    undercurrent: Text = ""


COMMANDS = (Browse, ReflectNow, RemoveLesson, React)
ORDERS = (Reflect, WriteDiary, HaveDream)
