"""The time in other places, now or at an hour of your own day."""

import re
import unicodedata
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import tzdata  # type: ignore[import-untyped]

from shared.plugin import Call, Refusal, command

_HOUR = re.compile(r"(\d{1,2})(?::(\d\d))?\s*([ap]m)?(?:\s+|$)", re.IGNORECASE)
_HOW = "Try /time Tokyo, or /time 15:00 London, New York for what your 15:00 is there."


@command("time", "Show the time elsewhere: /time Tokyo, or /time 15:00 London", for_guests=True)
def time(call: Call) -> str:
    moment, places = call.now, call.text
    if hour := _HOUR.match(places):
        moment, places = _today_at(call.now, *hour.groups()), places[hour.end() :]
    zones = [_zone(place) for place in places.split(",")[:12] if place.strip()]
    lines = [f"{_city(zone)}: {moment.astimezone(ZoneInfo(zone)):%a %H:%M}" for zone in zones]
    return "\n".join([f"Here ({moment.tzinfo}): {moment:%a %H:%M}", *(lines or ["", _HOW])])


def _today_at(now: datetime, hours: str, minutes: str | None, half: str | None) -> datetime:
    hour, minute = int(hours), int(minutes or 0)
    if hour not in (range(1, 13) if half else range(24)) or minute > 59:
        raise Refusal(f"That is no time of day. {_HOW}")
    if half:
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    return now.replace(hour=hour, minute=minute)


def _zone(place: str) -> str:
    known = _zones_by_name()
    if zone := known.get(_plain(place)):
        return zone
    close = get_close_matches(_plain(place)[:40], known, n=1, cutoff=0.75)
    hint = f"Did you mean {_city(known[close[0]])}?" if close else "Try the largest city near it."
    raise Refusal(f"No time zone is named after {place.strip()[:40]}. {hint}")


@cache
def _zones_by_name() -> dict[str, str]:
    # `zoneinfo.available_timezones` would open every zone's file.
    every = sorted(Path(tzdata.__file__).with_name("zones").read_text().split())
    # The others are traps: Etc/GMT+3 is three hours behind, and EST knows no summer.
    zones = [zone for zone in every if "/" in zone and "Etc/" not in zone]
    known = {_plain(name): zone for zone in zones[::-1] for name in (zone, _city(zone))}
    return known | {"utc": "UTC", "gmt": "UTC"}


def _city(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name))).lower()
