"""What is due: the evening's diary, the night's reflection and dream, and one that was asked for.

A day without a word from the owner has none of them, and costs nothing.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

from services.soulstore.duties.duty import Duty
from services.soulstore.duties.roster import roster
from services.soulstore.reflection.days import REACH, Day, last_day_of_talk
from services.soulstore.reflection.entries import DIARY, DREAMS, REFLECTIONS, Reflection
from services.soulstore.reflection.material import Material
from services.soulstore.reflection.musing import Diarist, Dreamer, name_of
from services.soulstore.reflection.reflecting import Reflecting
from services.soulstore.soul import Soul
from shared.messages.reflection import ReflectNow
from shared.messages.soul import Done
from shared.settings import Settings

_ASKED_FOR_LASTS = timedelta(hours=12)
_LULL = timedelta(minutes=30)  # or an evening's diary would tell of its first message alone


def due(settings: Settings, soul: Soul, local: datetime) -> Iterator[Duty]:
    if asked := _asked_for(soul, local):
        yield Reflecting(asked, Material(local.tzinfo)).duty
    if settings.inner_life == "off":
        return
    today = Day.of(local)
    if day := last_day_of_talk(soul, today.start - REACH, today.start):
        yield from _first_open(soul, *_night(settings, soul, day))
    is_calm = local >= today.evening and not last_day_of_talk(soul, local - _LULL, today.end)
    if is_calm and last_day_of_talk(soul, today.start, local):
        yield from _first_open(soul, Diarist(today, Material(today.zone)).duty)


def ask_now(soul: Soul, command: ReflectNow, settings: Settings) -> Done:
    local = soul.local_time(settings)
    name, earlier = f"reflection:{command.id}", REFLECTIONS.entries(soul)
    if name in earlier or _asked_for(soul, local):
        return Done()
    written = [each.until for each in earlier.values() if not each.is_pending]
    if not last_day_of_talk(soul, max([local - REACH, *written]), local):
        return Done(refusal="We have said nothing new that I could reflect on.")
    blank = Reflection(
        id=name,
        timestamp=local,
        type="triggered",
        date=Day.of(local).date,
        since=_unreflected_since(soul, local),
        until=local,
        is_pending=True,
    )
    soul.write("reflect now", "gateway", append=REFLECTIONS.lines(blank))
    return Done()


def _night(settings: Settings, soul: Soul, day: Day) -> Iterator[Duty]:
    yield Diarist(day, Material(day.zone)).duty
    since = _unreflected_since(soul, day.end)
    if last_day_of_talk(soul, since, day.end):  # a change of zone may have left it nothing
        blank = Reflection(
            id=name_of("reflection", day),
            timestamp=day.end,
            type="daily",
            date=day.date,
            since=since,
            until=day.end,
        )
        yield Reflecting(blank, Material(day.zone), settings.evolution != "off").duty
    yield Dreamer(day, Material(day.zone)).duty


def _unreflected_since(soul: Soul, until: datetime) -> datetime:
    nights = (each.until for each in REFLECTIONS.entries(soul).values() if each.type == "daily")
    now = soul.clock.now()  # one from a clock that ran ahead must not block those to come
    return max([until - REACH, *(night for night in nights if night <= now)])


def _asked_for(soul: Soul, local: datetime) -> Reflection | None:
    for each in REFLECTIONS.entries(soul).values():
        is_fresh = each.is_pending and local - each.until < _ASKED_FOR_LASTS
        if is_fresh and not _is_over(soul, each.id):
            return each
    return None


def _first_open(soul: Soul, *duties: Duty) -> list[Duty]:
    """One after the other, since the dream follows from the reflection."""
    notebooks = DIARY.entries(soul), REFLECTIONS.entries(soul), DREAMS.entries(soul)
    unwritten = (each for each in duties if not any(each.name in book for book in notebooks))
    return [each for each in unwritten if not _is_over(soul, each.name)][:1]


def _is_over(soul: Soul, name: str) -> bool:
    effort = roster(soul).efforts.get(name)
    return bool(effort and effort.is_over)
