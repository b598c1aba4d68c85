"""How the notebooks are shown to the owner."""

from collections.abc import Mapping, Sequence

from services.soulstore.reflection import lessons, rules, texts, track_record
from services.soulstore.reflection.entries import (
    DIARY,
    DREAMS,
    LESSONS,
    REFLECTIONS,
    Dream,
    Lesson,
    Reflection,
)
from services.soulstore.reflection.rules import Judged
from services.soulstore.soul import Soul
from shared.messages.base import OWNER, Button
from shared.messages.paging import Page
from shared.messages.reflection import REMOVE_LESSON, Browse

_ENTRIES, _LESSONS = 3, 5
_ENDS = {
    "unhelpful": "Retired: it did not help.",
    "displaced": "Retired: newer lessons took its place.",
}


def page(soul: Soul, query: Browse) -> Page:
    match query.shelf:
        case "diary":
            entries = [*DIARY.entries(soul).values()][::-1]
            return Page.of(entries, query.page, _ENTRIES, lambda e: f"{e.date}\n{e.content}")
        case "dreams":
            return Page.of([*DREAMS.entries(soul).values()][::-1], query.page, _ENTRIES, _dream)
        case "reflect":
            written = [each for each in REFLECTIONS.entries(soul).values() if not each.is_pending]
            known = LESSONS.entries(soul)
            return Page.of(written[::-1], query.page, 1, lambda each: reflection(each, known))
        case "lessons":
            return _lessons(soul, query.page)


def reflection(entry: Reflection, known: Mapping[str, Lesson]) -> str:
    asked = ", at your request" * (entry.type == "triggered")
    lines = [
        f"Reflection on {entry.date}{asked} (exchanges: {entry.interaction_count:,})",
        *(f"• {insight}" for insight in entry.insights),
        entry.mood_assessment,
        entry.growth_notes,
        *(f"Lesson {known[e].number}: {known[e].text}" for e in entry.learnt if e in known),
        entry.goal and f"An idea for my own code: {entry.goal}",
    ]
    return "\n".join(filter(None, lines))


def _dream(entry: Dream) -> str:
    return f"{entry.date}, a dream of {entry.kind}\n{entry.content}\n{entry.question}"


def _lessons(soul: Soul, number: int) -> Page:
    record = track_record.lately(soul)
    kept = [each for each in LESSONS.entries(soul).values() if each.state != "removed"]
    kept.sort(key=lambda each: (each.state == "active", each.number), reverse=True)
    shown = Page.of(kept, number, _LESSONS, lambda each: _lesson(soul, each, record), _remove)
    if shown.number > 1 or not record:
        return shown
    figures = [f"Confidence: {track_record.confidence(soul):.0%}", *track_record.summary(record)]
    text = "\n".join([shown.text or "I have drawn no lesson yet.", "", *figures])
    return shown.model_copy(update={"text": text})


def _lesson(soul: Soul, lesson: Lesson, record: Sequence[Judged]) -> str:
    past, later = soul.index.past(OWNER), lessons.since(lesson, record)
    cited = (each for each in record if each.turn.id in lesson.drawn_from)
    signs = {each.turn.id: "".join(f", {sign}" for sign in each.signs) for each in cited}
    evidence = (
        f"From “{texts.line(past.words(turn)[0], 100) or '…'}”{signs.get(turn, '')}"
        for turn in lesson.drawn_from
    )
    going = f"Since then {rules.setbacks(later)} of {len(later)} went badly ({lesson.kind})."
    return "\n".join([f"{lesson.number}. {lesson.text}", *evidence, _ENDS.get(lesson.state, going)])


def _remove(lesson: Lesson) -> Button | None:
    button = Button(label=f"Remove {lesson.number}", action=f"{REMOVE_LESSON}:{lesson.number}")
    return button if lesson.state == "active" else None
