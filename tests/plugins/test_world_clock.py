from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from plugins.world_clock import time
from shared.plugin import Call, Refusal

NOW = datetime(2027, 7, 5, 20, 30, tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "20:30"),
        ("tokyo", "03:30"),
        ("São Paulo", "15:30"),
        ("Asia/Kolkata", "00:00"),
        ("15:00 London, new york", "09:00"),
        ("12am UTC", "22:00"),
        ("3:15 PM London", "14:15"),
    ],
)
def test_it_tells_the_time_elsewhere(text, expected):
    assert expected in time(Call(text, now=NOW))


@pytest.mark.parametrize("text", ["25:00 Tokyo", "13pm Tokyo", "Atlantis", "../zone.tab"])
def test_it_refuses_what_is_no_time_or_place(text):
    with pytest.raises(Refusal):
        time(Call(text, now=NOW))
