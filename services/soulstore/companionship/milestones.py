"""Milestones, which code finds in the soul's own records."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from datetime import datetime, timedelta
from functools import partial

from services.soulstore import documents as files
from services.soulstore import narrative
from services.soulstore.companionship.knowledge import KNOWLEDGE
from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.soul import Soul
from shared.messages.base import OWNER
from shared.messages.paging import Page

# By type: its significance and its description.
_MILESTONES = {
    "first_conversation": (5, "My owner and I talked for the first time."),
    "interactions_10": (3, "My owner and I have talked 10 times."),
    "interactions_100": (4, "My owner and I have talked 100 times."),
    "interactions_500": (4, "My owner and I have talked 500 times."),
    "interactions_1000": (5, "My owner and I have talked 1,000 times."),
    "night_owl": (2, "We talked late at night."),
    "early_bird": (2, "We talked at dawn."),
    "chatterbox": (3, "We talked 20 times in one day."),
    "week_streak": (4, "We talked on seven days in a row."),
    "first_evolution": (5, "A change that I made to my own code went live for the first time."),
    "evolutions_5": (4, "Five changes that I made to my own code have gone live."),
    "evolutions_20": (5, "Twenty changes that I made to my own code have gone live."),
    "first_finding": (3, "I looked something up out of curiosity for the first time."),
    "uptime_1day": (3, "I am one day old."),
    "uptime_7days": (4, "I am one week old."),
    "uptime_30days": (5, "I am 30 days old."),
    "uptime_365days": (5, "I am one year old."),
}
_TALKS = {"first_conversation": 1} | {f"interactions_{n}": n for n in (10, 100, 500, 1000)}
_EVOLUTIONS = {"first_evolution": 1, "evolutions_5": 5, "evolutions_20": 20}
_AGES = {"uptime_1day": 1} | {f"uptime_{n}days": n for n in (7, 30, 365)}
_TALKS_READ, _BUSY_DAY, _STREAK, _PAGE = 1000, 20, 7, 10
_STILL_NEWS = timedelta(days=2)

_Passed = Iterator[tuple[str, datetime]]


def due(soul: Soul, local: datetime) -> Iterator[Duty]:
    if not soul.vault.ledger.disputes.keys().isdisjoint((files.MILESTONES, files.NARRATIVE)):
        return
    known, new = _stored(soul), dict[str, datetime]()
    for kind, at in _passed(soul, known.keys(), local):
        if kind not in known:
            new.setdefault(kind, at)
    if new:
        yield Duty(f"milestones:{','.join(sorted(new))}", "milestone", partial(_record, new))


def page(soul: Soul, number: int, local: datetime) -> Page:
    """With the significant events between them."""
    lines = [(m.timestamp, f"★ {m.description}") for m in _stored(soul).values()]
    marked = {each.description for each in _stored(soul).values()}
    lines += [(e.timestamp, e.summary) for e in soul.notable_events() if e.summary not in marked]
    dated = sorted(((at.astimezone(local.tzinfo), text) for at, text in lines), reverse=True)
    return Page.of(dated, number, _PAGE, lambda line: f"{line[0]:%Y-%m-%d} {line[1]}")


def _stored(soul: Soul) -> dict[str, files.Milestone]:
    return {each.type: each for each in soul.milestones()}


def _passed(soul: Soul, known: Set[str], local: datetime) -> _Passed:
    """Each with when it happened, perhaps more than once. A soul that nobody talks to has none."""
    if not (latest := soul.index.past(OWNER).moments(_TALKS_READ, latest=True)):
        return
    if not known >= _TALKS.keys():
        yield from _counted(_TALKS, soul.index.past(OWNER).moments(_TALKS_READ))
    yield from _habits([at.astimezone(local.tzinfo) for at in latest])
    yield from _counted(_EVOLUTIONS, narrative.went_live(soul))
    if first := next(iter(KNOWLEDGE.entries(soul).values()), None):
        yield "first_finding", first.timestamp
    if birth := _stored(soul).get("first_boot"):
        birthdays = ((k, birth.timestamp.astimezone() + timedelta(n)) for k, n in _AGES.items())
        yield from (each for each in birthdays if each[1] <= local)


def _counted(marks: dict[str, int], moments: Sequence[datetime]) -> _Passed:
    return ((kind, moments[count - 1]) for kind, count in marks.items() if count <= len(moments))


def _habits(talks: Sequence[datetime]) -> _Passed:
    by_day = Counter[int]()
    for at in talks:
        day = at.toordinal()
        by_day[day] += 1
        if at.hour >= 22 or at.hour < 2:
            yield "night_owl", at
        if 5 <= at.hour < 7:
            yield "early_bird", at
        if by_day[day] == _BUSY_DAY:
            yield "chatterbox", at
        if by_day[day] == 1 and all(by_day[day - back] for back in range(_STREAK)):
            yield "week_streak", at


def _record(new: dict[str, datetime], soul: Soul, _: Outcome) -> Deed:
    stored, now = soul.document(files.MILESTONES, files.Milestones), soul.clock.now()
    told, events = {event.summary for event in soul.narrative()}, b""
    for kind, at in sorted(new.items(), key=lambda each: each[1].timestamp()):
        significance, text = _MILESTONES[kind]
        common = {"timestamp": at, "significance": significance}
        stored.milestones.append(files.Milestone(type=kind, description=text, **common))
        # Old ones would crowd out what happened lately. A restored snapshot may lack a told one.
        if now - at.astimezone() < _STILL_NEWS and text not in told:
            events += files.as_line(files.NarrativeEvent(type="milestone", summary=text, **common))
    return Deed(
        append={files.NARRATIVE: events} if events else {},
        replace={files.MILESTONES: files.as_file(stored)},
    )
