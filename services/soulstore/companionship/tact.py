"""When the bot may speak first. No I/O."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

MOST_A_DAY = 2
MORNING, EVENING = "morning", "evening"
_WAKING_HOURS, _HOURS_IN_A_SLOT = range(8, 21), 4
_LULL = timedelta(minutes=30)
# Since the last note, by how many have gone unanswered. After those it waits for the owner.
_GAPS = timedelta(hours=3), timedelta(hours=20), timedelta(days=3)
MOST_IGNORED = len(_GAPS)


class Slot(NamedTuple):
    name: str
    ends: datetime


def slot_at(local: datetime, is_quiet: Callable[[datetime], bool]) -> Slot | None:
    """The first and the last few hours of the day that are not quiet."""
    hours = [hour for hour in _WAKING_HOURS if not is_quiet(local.replace(hour=hour))]
    first, rest = hours[:_HOURS_IN_A_SLOT], hours[_HOURS_IN_A_SLOT:]
    for name, open_hours in ((MORNING, first), (EVENING, rest[-_HOURS_IN_A_SLOT:])):
        if local.hour in open_hours:
            end = next(hour for hour in range(local.hour, 24) if hour not in open_hours)
            return Slot(name, local.replace(hour=end, minute=0, second=0, microsecond=0))
    return None


def may_speak(now: datetime, sent: Sequence[datetime], owner_spoke: datetime | None) -> bool:
    """`sent` holds the times of the latest notes. The cap is on any 24 hours, in any zone."""
    if owner_spoke is None or now - owner_spoke < _LULL:
        return False
    ignored = sum(at > owner_spoke for at in sent)
    return (
        ignored < MOST_IGNORED
        and all(now - at >= _GAPS[ignored] for at in sent)
        and sum(now - at < timedelta(days=1) for at in sent) < MOST_A_DAY
    )
