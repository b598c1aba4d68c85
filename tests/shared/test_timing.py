from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.cognition.core.reminder_tools import REMINDERS, ToRemind, _timing
from shared.model.toolbox import ToolFailed
from shared.timing import Timing, spoken

LA, TAIPEI = ZoneInfo("America/Los_Angeles"), ZoneInfo("Asia/Taipei")
NOW = datetime(2027, 3, 12, 12, tzinfo=LA)  # a Friday; clocks go forward on Sunday
ZONES = [LA, TAIPEI, *map(ZoneInfo, ["Australia/Lord_Howe", "Pacific/Kiritimati", "Etc/GMT+12"])]


def asked(**wish):
    return _timing(ToRemind(action="set", **wish), NOW)


def rings(timing, zone=LA, last=None, count=3):
    moments = islice(timing.moments(zone, NOW, last), count)
    return [f"{each.astimezone(UTC).astimezone(zone):%y-%m-%d %H:%M}" for each in moments]


@pytest.mark.parametrize(
    ("wish", "expected"),
    [
        ({"at": "17:00"}, "27-03-12 17:00"),
        ({"in_minutes": 48 * 60}, "27-03-14 13:00"),
        ({"at": "2:30", "every": "day"}, "27-03-13 02:30, 27-03-14 03:30, 27-03-15 02:30"),
        ({"at": "08:00", "every": "weekdays"}, "27-03-15 08:00, 27-03-16 08:00, 27-03-17 08:00"),
        (
            {"at": "13:00", "every": "Tues, Friday"},
            "27-03-12 13:00, 27-03-16 13:00, 27-03-19 13:00",
        ),
        ({"at": "13:00", "every": "2 weeks fri"}, "27-03-12 13:00, 27-03-26 13:00, 27-04-09 13:00"),
        (
            {"at": "2027-03-31 09:00", "every": "month"},
            "27-03-31 09:00, 27-04-30 09:00, 27-05-31 09:00",
        ),
        (
            {"at": "1996-02-29T09:00", "every": "year"},
            "28-02-29 09:00, 29-02-28 09:00, 30-02-28 09:00",
        ),
        ({"every": "18 hours"}, "27-03-13 06:00, 27-03-14 00:00, 27-03-14 18:00"),
        (
            {"at": "13:00", "every": "day", "until": date(2027, 3, 13)},
            "27-03-12 13:00, 27-03-13 13:00",
        ),
    ],
)
def test_what_the_model_writes_rings_when_it_says(wish, expected):
    assert ", ".join(rings(asked(**wish))) == expected


@pytest.mark.parametrize(
    "wish",
    [
        {},
        {"at": "2027-03-13"},
        {"at": "2027-03-13T17:00:00Z"},
        {"at": "2027-02-30T17:00"},
        {"at": "5pm"},
        {"at": "9999-01-01T00:00"},
        {"at": "17:00", "in_minutes": 5},
        {"in_minutes": 1e18},
        {"in_minutes": float("nan")},
        {"every": "day"},
        {"at": "17:00", "every": "0 days"},
        {"at": "17:00", "every": "monthly"},
        {"at": "17:00", "every": "month mon"},
    ],
)
def test_what_is_unclear_is_an_error_and_not_a_guess(wish):
    with pytest.raises(ToolFailed):
        asked(**wish)


def test_a_change_of_zone_moves_a_time_of_day_but_not_a_countdown():
    assert rings(asked(at="2027-03-20T17:00"), TAIPEI) == ["27-03-20 17:00"]
    [countdown] = asked(in_minutes=10).moments(TAIPEI, NOW, None)
    assert spoken(countdown, TAIPEI) == "Sat 13 Mar 2027 at 04:10 (Asia/Taipei)"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(["hour", "day", "week", "month", "year"]),
    st.integers(1, 9),
    st.integers(-500_000, 500_000),
    st.lists(st.sampled_from(ZONES), min_size=2, max_size=30),
)
def test_no_journey_rings_twice_or_falls_silent(unit, count, minutes, journey):
    timing = Timing(start=NOW + timedelta(minutes=minutes), unit=unit, count=count)
    rung = [None]
    for zone in journey:
        rung.append(next(timing.moments(zone, NOW, rung[-1])))
    for earlier, later in pairwise(rung[1:]):
        gap = later.astimezone(UTC) - earlier.astimezone(UTC)
        slack = timedelta(hours=1 if unit == "hour" else 51)
        assert timedelta(0) < gap <= timing.period + slack
        assert unit == "hour" or earlier.date() < later.date()


def test_the_tool_is_short():
    assert len(str(REMINDERS.definition)) < 750
