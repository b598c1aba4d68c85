"""Lessons: taken from cited turns, kept while they fit and help."""

from collections.abc import Sequence
from datetime import timedelta

from services.soulstore.reflection import rules, texts
from services.soulstore.reflection.entries import LESSONS, Lesson
from services.soulstore.reflection.material import Material
from services.soulstore.reflection.rules import Judged
from services.soulstore.soul import Soul
from shared.messages.reflection import NewLesson, RemoveLesson
from shared.messages.soul import Done
from shared.tickets import new_id
from shared.tokens import estimate_tokens

TOKENS = 240  # of the growth layer's 350
_LENGTH, _MOST_AT_ONCE, _MOST_CITED = 200, 3, 3
_BARRED_FOR = timedelta(days=180)


def active(soul: Soul) -> list[Lesson]:
    return [each for each in LESSONS.entries(soul).values() if each.state == "active"]


def barred(soul: Soul) -> list[Lesson]:
    since = soul.clock.now() - _BARRED_FOR
    dropped = (e for e in LESSONS.entries(soul).values() if e.state in ("removed", "unhelpful"))
    return [each for each in dropped if each.timestamp.timestamp() > since.timestamp()]


def since(lesson: Lesson, record: Sequence[Judged]) -> list[Judged]:
    later = [each for each in record if each.turn.at.timestamp() > lesson.timestamp.timestamp()]
    return rules.latest_of(lesson.kind, later)


def learn(
    soul: Soul, proposed: Sequence[NewLesson], material: Material, record: Sequence[Judged]
) -> list[Lesson]:
    """A turn teaches once, so no other wording of a removed lesson comes back from it."""
    everything = LESSONS.entries(soul).values()
    spent = {turn for each in everything for turn in each.drawn_from}
    number = max((each.number for each in everything), default=0)
    held, refused, new = active(soul), barred(soul), list[Lesson]()
    for each in proposed:
        text = texts.line(each.lesson, _LENGTH)
        evidence = material.real(each.turns)[:_MOST_CITED]
        is_refused = any(texts.are_alike(text, other.text) for other in refused)
        # One word may turn a lesson into its opposite, when the owner changes their mind.
        is_known = any(text.casefold() == other.text.casefold() for other in (*held, *new))
        if text and evidence and spent.isdisjoint(evidence) and not (is_refused or is_known):
            kinds = [material.shown[turn].kind for turn in evidence]
            # Small talk is answered without lessons, so it cannot show whether one helps.
            kind = next((kind for kind in kinds if kind != rules.SMALL_TALK), rules.CONVERSATION)
            lesson = Lesson(
                id=f"lesson:{new_id()}",
                timestamp=soul.clock.now(),
                drawn_from=evidence,
                number=number + len(new) + 1,
                text=text,
                kind=kind,
                share_before=round(rules.share_gone_badly(rules.latest_of(kind, record)), 2),
            )
            new.append(lesson)
        if len(new) == _MOST_AT_ONCE:
            break
    return new


def retire(lessons: Sequence[Lesson], record: Sequence[Judged]) -> list[Lesson]:
    """Those that do not help, and then the oldest until the rest fit."""
    retired, room = [], TOKENS
    for each in reversed(lessons):
        if rules.goes_badly(since(each, record), each.share_before):
            retired.append(each.model_copy(update={"state": "unhelpful"}))
        elif (room := room - estimate_tokens(f"- {each.text}\n")) < 0:
            retired.append(each.model_copy(update={"state": "displaced"}))
    return retired


def remove(soul: Soul, command: RemoveLesson) -> Done:
    lesson = next((e for e in LESSONS.entries(soul).values() if e.number == command.number), None)
    if not lesson:
        return Done(refusal=f"I have no lesson {command.number}. /lessons lists them.")
    if lesson.state != "removed":
        removed = lesson.model_copy(update={"state": "removed"})
        soul.write("remove lesson", "gateway", append=LESSONS.lines(removed))
    return Done()
