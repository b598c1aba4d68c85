"""Reads the time that a question is about."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from services.soulstore.memory.search.vocabulary import either, fold

DAY = 86_400
Days = tuple[date, date]  # the first and the last


class Period(NamedTuple):
    start: float
    stop: float

    def holds(self, at: float) -> bool:
        return self.start <= at < self.stop


def between(since: date | None, until: date | None, zone: tzinfo | None) -> Period:
    """Both days included."""
    return Period(
        datetime.combine(since or date.min, time.min, zone).timestamp(),
        datetime.combine(until or date.max, time.max, zone).timestamp(),
    )


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-zа-я0-9])(?:{pattern})(?![a-zа-я0-9])")


_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_MONTHS = {name: n for n, names in enumerate(_LISTS["months"], 1) for name in fold(names).split()}
_WEEKDAYS: list[str] = _LISTS["weekdays"].split()
_COUNTS = {name: n for n, name in enumerate(_LISTS["counts"].split(), 1)}
_NAMED = {
    phrase: (unit, back)
    for unit, steps in _LISTS["named"].items()
    for back, phrases in enumerate(steps)
    for phrase in fold(phrases).split(", ")
}
_AGO = {p: unit for unit, phrases in _LISTS["ago"].items() for p in fold(phrases).split(", ")}

_D, _Y = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<year>(?:19|20)\d\d)"
_M, _OF = f"(?P<month>{either(_MONTHS)})", r"(?:,? ?| of | de )"
_CALENDAR = [  # the most exact first
    _whole(rf"{_Y}[-/](?P<month>\d\d?)(?:[-/]{_D})?"),
    _whole(rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_Y}"),
    re.compile(rf"(?:{_Y} ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?{_D} ?[日号號일])?"),
    _whole(rf"{_D}{_OF}{_M}(?:{_OF}{_Y})?"),
    _whole(rf"{_M} {_D}(?:{_OF}{_Y})?"),
    _whole(rf"{_M}{_OF}{_Y}"),
    _whole(rf"(?:{either(_LISTS['before_month'].split())}) {_M}"),
]
_YEAR = _whole(_Y)
_PHRASE = _whole(either(_NAMED))
_COUNT = _whole(rf"\d{{1,3}}|{either(_COUNTS)}")
_WEEKDAY = _whole(rf"(?:last|on) ({either(_WEEKDAYS)})")


def read(text: str, now: datetime, latest: float) -> tuple[Period | None, str]:
    """The period that folded `text` names, and the text without it.

    A date without a year is the last such date up to `latest`, when the last message was said.
    """
    with suppress(ValueError, OverflowError):  # 31 June is no date
        for days, phrase in _named_days(text, now, latest):
            return between(*days, now.tzinfo), text.replace(phrase, " ")
    return None, text


def _named_days(text: str, now: datetime, latest: float) -> Iterator[tuple[Days, str]]:
    today = now.date()
    for pattern in _CALENDAR:
        if found := pattern.search(text):
            yield _on_calendar(found, datetime.fromtimestamp(latest, now.tzinfo).date()), found[0]
    for count in _COUNT.finditer(text):
        for template, unit in _AGO.items():
            if (phrase := template.replace("#", count[0])) in text:
                yield _back(today, unit, _COUNTS.get(count[0]) or int(count[0])), phrase
    if found := _PHRASE.search(text):
        yield _back(today, *_NAMED[found[0]]), found[0]
    if found := _WEEKDAY.search(text):
        yield _back(today, "day", (today.weekday() - _WEEKDAYS.index(found[1])) % 7 or 7), found[0]
    if found := _YEAR.search(text):  # it stays in the text, since it may be just a number
        yield _back(date(int(found[0]), 1, 1), "year", 0), "\0"


def _on_calendar(found: re.Match[str], latest: date) -> Days:
    parts = found.groupdict()
    month, day = _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts.get("day") or 0)
    year = int(parts.get("year") or latest.year - ((month, day) > (latest.month, latest.day)))
    return _back(date(year, month, day or 1), "day" if day else "month", 0)


def _back(today: date, unit: str, count: int) -> Days:
    """The day, week, month or year that is `count` before today's."""
    if unit == "day":
        return today - timedelta(count), today - timedelta(count)
    if unit == "week":
        monday = today - timedelta(today.weekday(), weeks=count)
        return monday, monday + timedelta(6)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        first = date(year, month + 1, 1)
        return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
    return date(today.year - count, 1, 1), date(today.year - count, 12, 31)
