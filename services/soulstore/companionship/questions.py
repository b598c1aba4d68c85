"""The queue of questions: the owner's own, and those of recent reflections and dreams.

Nothing else feeds it, and least of all a finding, so exploring cannot keep itself going.
"""

import hashlib
from collections.abc import Iterator
from datetime import timedelta
from typing import Literal

from services.soulstore.companionship.knowledge import terms_of
from services.soulstore.memory.notes import Entry
from services.soulstore.notebooks import Notebook
from services.soulstore.reflection.entries import DREAMS, REFLECTIONS
from services.soulstore.soul import Soul
from shared.messages.companionship import AddQuestion, DropQuestion
from shared.messages.integrity import Verdict

MOST_WAITING, QUESTION_CHARACTERS = 20, 300
_ALIKE, _COMPARED_WITH = 0.6, 200
_FRESH = timedelta(days=14)

Origin = Literal["owner", "chat", "dream"]
State = Literal["waiting", "explored", "dropped"]


class Question(Entry):
    """One from a chat or a dream gets a line only when it stops waiting."""

    text: str
    origin: Origin
    state: State = "waiting"


QUESTIONS = Notebook("questions.jsonl", Question)


def waiting(soul: Soul) -> list[Question]:
    """In the order in which they are explored: the owner's first, then the newest."""
    stored = QUESTIONS.entries(soul)
    queue = [each for each in stored.values() if each.state == "waiting"]
    closed = [each for each in stored.values() if each.state != "waiting"][-_COMPARED_WITH:]
    for question in sorted(_wondered(soul), key=lambda q: q.timestamp.timestamp(), reverse=True):
        if len(queue) >= MOST_WAITING:
            break
        if question.id not in stored and not _is_among(question.text, queue + closed):
            queue.append(question)
    return queue


def closing(soul: Soul, question: Question, state: State) -> dict[str, bytes]:
    closed = question.model_copy(update={"state": state, "timestamp": soul.clock.now()})
    return QUESTIONS.lines(closed)


def add(soul: Soul, command: AddQuestion) -> Verdict:
    text, question_id = " ".join(command.text.split()), _id(command.id)
    theirs = [each for each in waiting(soul) if each.origin == "owner"]
    if question_id not in QUESTIONS.entries(soul):  # it may be delivered twice
        if not 0 < len(text) <= QUESTION_CHARACTERS:
            return Verdict(text=f"A question has 1 to {QUESTION_CHARACTERS} characters.")
        if any(each.text.casefold() == text.casefold() for each in theirs):
            return Verdict(text="That question is waiting already.")
        if len(theirs) >= MOST_WAITING:
            return Verdict(text=f"{MOST_WAITING} of your questions are waiting. Drop one first.")
        question = Question(id=question_id, timestamp=soul.clock.now(), text=text, origin="owner")
        soul.write("question", "owner", append=QUESTIONS.lines(question))
    return Verdict(text="Queued. I'll look into it when we aren't talking.")


def drop(soul: Soul, command: DropQuestion) -> Verdict:
    question = next((each for each in waiting(soul) if each.id == command.id), None)
    if not question:
        return Verdict(text="That question is no longer waiting.")
    soul.write("question", "owner", append=closing(soul, question, "dropped"))
    return Verdict(text=f"Dropped: {question.text}")


def _wondered(soul: Soul) -> Iterator[Question]:
    since = soul.clock.now() - _FRESH
    for reflection in REFLECTIONS.since(soul, since):
        yield from _drawn_from(reflection, reflection.questions, "chat")
    for dream in DREAMS.since(soul, since):
        yield from _drawn_from(dream, [dream.question], "dream")


def _drawn_from(entry: Entry, texts: list[str], origin: Origin) -> Iterator[Question]:
    for number, text in enumerate(texts):
        if text := " ".join(text.split())[:QUESTION_CHARACTERS]:
            yield Question(
                id=_id(f"{entry.id} {number}"),
                timestamp=entry.timestamp,
                drawn_from=(entry.id,),
                text=text,
                origin=origin,
            )


def _is_among(text: str, others: list[Question]) -> bool:
    own = terms_of(text)
    return any(
        text == each.text
        or len(own & terms_of(each.text)) > _ALIKE * len(own | terms_of(each.text))
        for each in others
    )


def _id(occasion: str) -> str:
    return hashlib.sha256(f"question {occasion}".encode()).hexdigest()[:16]
