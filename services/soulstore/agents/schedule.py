"""An agent's schedule, as people write it: `daily 08:00`, `mon thu 18:30`, `every 6 hours`."""

import re
from datetime import datetime

from shared.timing import Timing

EXAMPLES = "daily 08:00, weekdays 7:30, mon thu 18:00, monthly 1 09:00 or every 6 hours"

_WEEK = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
_DAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?|week(?:day|end)s?)"
_WHEN = re.compile(
    r"(?:every\s+)?(?:(?P<hours>[1-9][0-9]{0,2})\s*hours?|hour(?:ly)?"
    r"|(?:day|daily|month(?:ly)?\s+(?P<date>[1-9]|[12][0-9]|3[01])"
    rf"|(?P<days>{_DAY}(?:[ ,]+{_DAY})*))"
    r"\s+(?:at\s+)?(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9]))"
    r"(?!\s*[ap]\.?m\b)(?:[:,]?\s+|\Z)",
    re.IGNORECASE,
)


def split(words: str) -> tuple[str, str]:
    """The schedule that `words` begin with, and the rest. Raises ValueError."""
    found = _match(words)
    return found[0].rstrip().rstrip(":,"), words[found.end() :]


def timing(schedule: str, local: datetime) -> Timing:
    found = _match(schedule)
    start = datetime(2024, 1, int(found["date"] or 1), tzinfo=local.tzinfo)
    if not found["hour"]:
        return Timing(start=start, unit="hour", count=int(found["hours"] or 1))
    start = start.replace(hour=int(found["hour"]), minute=int(found["minute"]))
    if not found["days"]:
        return Timing(start=start, unit="month" if found["date"] else "day")
    days = re.findall(r"\w+", found["days"].lower())
    return Timing(start=start, unit="week", weekdays=sum(map(_numbers, days), ()))


def next_run(schedule: str, after: datetime, local: datetime) -> datetime:
    assert local.tzinfo
    return next(timing(schedule, local).moments(local.tzinfo, after, None))


def in_words(schedule: str, local: datetime) -> str:
    assert local.tzinfo
    return timing(schedule, local).in_words(next_run(schedule, local, local), local.tzinfo)


def _match(words: str) -> re.Match[str]:
    if not (found := _WHEN.match(words)):
        raise ValueError(f"a schedule goes by the 24-hour clock, like {EXAMPLES}")
    return found


def _numbers(day: str) -> tuple[int, ...]:
    if day.startswith("week"):
        return (5, 6) if day.startswith("weekend") else (0, 1, 2, 3, 4)
    return (_WEEK.index(day[:3]),)
