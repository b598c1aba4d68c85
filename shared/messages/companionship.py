"""Curiosity, milestones, the first start and speaking first. All are the owner's alone."""

from datetime import datetime
from typing import Literal

from shared.messages.base import Message, Text, Value
from shared.messages.duties import Order
from shared.messages.soul import Character, PastTurn, SoulCommand, SoulQuery

INTRODUCTION = "introduction"  # the id of its record
DROP_QUESTION = "unask"  # the verb of a button


class ListMilestones(SoulQuery):
    """Answered with `Page`."""

    page: int


class ListCuriosity(SoulQuery):
    """Answered with `Page`."""

    page: int


class AddQuestion(SoulCommand):
    """Answered with `Verdict`."""

    id: str
    text: Text


class DropQuestion(SoulCommand):
    """Answered with `Verdict`."""

    id: str


class MayIntroduce(SoulCommand):
    """Answered with `Done`, which refuses for a soul that had a life before `woke`."""

    woke: datetime


class Explore(Order):
    """Its result is an `Explored`."""

    question: Text


class Explored(Value):
    text: Text = ""
    sources: tuple[str, ...] = ()


class Topic(Value):
    kind: Literal["follow-up", "finding", "report"]
    text: Text


class WriteNote(Order):
    """Its result is a `Draft`."""

    character: Character
    now: datetime  # in the owner's zone
    thread: tuple[PastTurn, ...]
    topics: tuple[Topic, ...]


class Draft(Value):
    worth_sending: bool
    text: Text


class Translate(Order):
    """Gateway's, for the introduction. Its result is a `Translation`."""

    text: Text
    owners_words: Text
    app_language: Text  # such as `pt-br`


class Translation(Value):
    text: Text


class Overture(Message):
    """The bot speaks first, unless the moment has passed."""

    id: str
    text: Text
    not_after: datetime


COMMANDS = (ListMilestones, ListCuriosity, AddQuestion, DropQuestion, MayIntroduce)
ORDERS = (Explore, WriteNote)
