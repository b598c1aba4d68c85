"""Gives a soul a past: conversations, facts, and every day a page in each notebook."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from benchmarks.prose import Prose
from services.soulstore.companionship.knowledge import KNOWLEDGE, Learnt
from services.soulstore.companionship.questions import QUESTIONS, Question
from services.soulstore.documents import NARRATIVE, NarrativeEvent, as_line
from services.soulstore.memory.facts import FACTS, FactRecord
from services.soulstore.memory.records import FOLDER, ExchangeRecord, Words
from services.soulstore.reflection import entries
from shared.clock import Clock
from shared.messages.base import OWNER
from tests.bench.bot import OWNER as OWNERS_ID
from tests.bench.souls import open_soul

OLD_SOUL_DAYS = 3 * 365
_FACTS_A_DAY, _FINDINGS_A_DAY, _ACTIVE_LESSONS = 3, 2, 8
_Lines = Iterator[tuple[str, BaseModel]]


def write_history(root: Path, days: int, turns: int, now: datetime | None = None) -> None:
    """It ends yesterday."""
    today = (now or datetime.now(UTC)).replace(hour=0, minute=0, second=0, microsecond=0)
    prose, files = Prose(), defaultdict(list)
    for day in range(days):
        midnight = today - timedelta(days=days - day)
        numbers = range(turns * day // days, turns * (day + 1) // days)
        talk = _talk(prose, midnight + timedelta(hours=8), numbers)
        notes = _notes(prose, midnight + timedelta(hours=22), day, days - day, numbers)
        for name, line in (*talk, *notes):
            files[name].append(as_line(line))
    with open_soul(root, Clock()) as soul:
        soul.write("import", "owner", append={n: b"".join(lines) for n, lines in files.items()})


def _talk(prose: Prose, morning: datetime, numbers: range) -> _Lines:
    for place, number in enumerate(numbers):
        record = ExchangeRecord(
            id=f"past-{number}",
            at=morning + timedelta(hours=13) * place / len(numbers),
            scope=OWNER,
            chat=str(OWNERS_ID),
            said=[Words(id=10**6 + number, text=prose(15))],
            reply=prose(60),
            tier="standard",
        )
        yield f"{FOLDER}/{morning:%Y-%m}.jsonl", record


def _notes(prose: Prose, at: datetime, day: int, days_ago: int, turns: range) -> _Lines:
    date, drawn_from = at.date(), tuple(f"past-{number}" for number in turns[-30:])

    def entry(kind: str) -> dict:
        return {"id": f"{kind}:{date}", "timestamp": at, "drawn_from": drawn_from, "date": date}

    yield entries.DIARY.name, entries.DiaryEntry(**entry("diary"), content=prose(150))
    dream = entries.Dream(**entry("dream"), kind="pattern", content=prose(100), question=prose(10))
    yield entries.DREAMS.name, dream
    reflection = entries.Reflection(
        **entry("reflection"),
        type="daily",
        since=at - timedelta(hours=19),
        until=at + timedelta(hours=5),
        insights=(prose(25), prose(25), prose(25)),
        questions=[prose(10), prose(10)],
    )
    yield entries.REFLECTIONS.name, reflection
    lesson = entries.Lesson(
        **entry("lesson") | {"drawn_from": drawn_from[:1]},
        number=day + 1,
        text=prose(16),
        kind="conversation",
        share_before=0,
        state="active" if days_ago <= _ACTIVE_LESSONS else "displaced",
    )
    yield entries.LESSONS.name, lesson
    yield NARRATIVE, NarrativeEvent(timestamp=at, type="note", summary=prose(12), significance=3)
    for number in range(day * _FINDINGS_A_DAY, (day + 1) * _FINDINGS_A_DAY):
        asked = Question(
            id=f"question-{number}", timestamp=at, text=prose(10), origin="chat", state="explored"
        )
        found = Learnt(
            id=f"found-{number}",
            timestamp=at,
            drawn_from=(asked.id,),
            question=asked.text,
            text=prose(130),
            sources=tuple(f"https://example.test/articles/{number}/{n}" for n in range(3)),
        )
        yield from ((QUESTIONS.name, asked), (KNOWLEDGE.name, found))
    for number in range(day * _FACTS_A_DAY + 1, (day + 1) * _FACTS_A_DAY + 1):
        fact = FactRecord(
            id=f"fact-{number}", at=at, scope=OWNER, number=number, text=prose(10), source="person"
        )
        yield FACTS, fact
