"""The lines of its notebooks. These are stored formats: see `docs/inner-life.md`."""

import datetime as dt
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

from services.soulstore.memory.notes import Entry
from services.soulstore.notebooks import Notebook


class FollowUp(BaseModel):
    about: str
    after: dt.date


class Reflection(Entry):
    type: Literal["daily", "triggered"]
    date: dt.date  # the day that it looks back on
    since: AwareDatetime
    until: AwareDatetime
    is_pending: bool = False  # the owner has asked for it, and it is not written yet
    insights: tuple[str, ...] = ()
    mood_assessment: str = ""
    growth_notes: str = ""
    interaction_count: int = 0
    topics_discussed: tuple[str, ...] = ()
    learnt: tuple[str, ...] = ()  # the ids of its lessons
    # Only the nightly one has the rest.
    questions: list[str] = Field(default_factory=list)  # for the web, so with nothing private
    follow_ups: list[FollowUp] = Field(default_factory=list)
    wishes: tuple[str, ...] = ()  # exchanges in which the owner wanted what the bot cannot do
    weak_at: tuple[str, ...] = ()  # kinds of task
    goal: str | None = None


class DiaryEntry(Entry, validate_by_name=True, serialize_by_alias=True):
    date: dt.date
    content: str
    themes: tuple[str, ...] = ()
    word_count: Annotated[int, Field(alias="wordCount")] = 0  # in fact characters


class Dream(Entry, validate_by_name=True, serialize_by_alias=True):
    date: dt.date  # of the small hours in which it was due
    kind: Annotated[str, Field(alias="dreamType")]
    content: str
    symbols: tuple[str, ...] = ()
    undercurrent: Annotated[str, Field(alias="emotionalUndercurrent")] = ""
    question: str


class Lesson(Entry):
    """It is drawn from its evidence."""

    number: int
    text: str
    kind: str  # of task
    share_before: float  # of that kind's turns that had gone badly
    state: Literal["active", "unhelpful", "displaced", "removed"] = "active"


class Verdict(Entry):
    """The owner's word on an answer, which is the first exchange that it is drawn from."""

    verdict: Literal["liked", "disliked", "corrected", "withdrawn"]


REFLECTIONS = Notebook("reflections.jsonl", Reflection)
DIARY = Notebook("diary.jsonl", DiaryEntry)
DREAMS = Notebook("dreams.jsonl", Dream)
LESSONS = Notebook("lessons.jsonl", Lesson)
VERDICTS = Notebook("outcomes.jsonl", Verdict)
