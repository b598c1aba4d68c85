"""Writes a PNG of ELU, fatigue and spend to standard output, shaped for a phone.

Arguments: the soul's folder, the period, the time in seconds since 1970, and the zone.
"""

import io
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import matplotlib
from matplotlib import dates, ticker
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from shared.messages.guardian import Sample
from shared.soul_format.workload import read_samples

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_STYLE: Any = {"font.size": 15, "axes.spines.top": False, "axes.spines.right": False}


@dataclass(frozen=True)
class Scale:
    span: timedelta
    point: timedelta  # of the curves, each the peak of its samples
    bar: timedelta
    tick_format: str
    ticks: Callable[[ZoneInfo], Any]


_SCALES = {
    "day": Scale(
        _DAY, _HOUR / 3, _HOUR, "%H:%M", lambda z: dates.HourLocator([0, 6, 12, 18], tz=z)
    ),
    "week": Scale(7 * _DAY, 2 * _HOUR, _DAY, "%a", lambda z: dates.HourLocator([12], tz=z)),
    "month": Scale(30 * _DAY, _DAY, _DAY, "%d %b", lambda z: dates.WeekdayLocator(0, tz=z)),
}


def draw(soul: Path, period: str, now: datetime, zone: ZoneInfo) -> bytes:
    """Empty if there is nothing to draw."""
    scale = _SCALES[period]
    days = (now.date() - back * _DAY for back in range(scale.span.days, -1, -1))
    by_day = [read_samples(soul, day) for day in days]
    start = _floor(now - scale.span + scale.bar, scale.bar)
    samples = [each for day in by_day for each in day if start <= _time(each, zone) <= now]
    if not samples:
        return b""
    spend = {at: usd for at, usd in spending(by_day, scale.bar, zone).items() if at >= start}
    with matplotlib.rc_context(_STYLE):
        layout = ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.12)
        figure = Figure(figsize=(6, 7.5), dpi=160, layout=layout)
        elu, fatigue, money = figure.subplots(3, sharex=True)
        _curve(
            elu, "Event loop busy", "%", "#2563eb", _peaks(samples, "utilization", 100, scale, zone)
        )
        _curve(
            fatigue, "Fatigue, of 100", "", "#ea580c", _peaks(samples, "fatigue", 1, scale, zone)
        )
        money.bar(
            [at + scale.bar / 2 for at in spend],
            list(spend.values()),
            scale.bar * 0.75,
            color="#16a34a",
        )
        per = "hour" if scale.bar == _HOUR else "day"
        _frame(
            money,
            f"Spend per {per}",
            f"${sum(spend.values()):.2f} in all",
            max(spend.values(), default=0),
            0.04,
        )
        money.yaxis.set_major_formatter(ticker.StrMethodFormatter("${x:.2f}"))
        money.set_xlim(start, _floor(now, scale.bar) + scale.bar)
        money.xaxis.set_major_locator(scale.ticks(zone))
        money.xaxis.set_major_formatter(dates.DateFormatter(scale.tick_format, tz=zone))
        figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


def spending(
    by_day: Sequence[Sequence[Sample]], bar: timedelta, zone: ZoneInfo
) -> dict[datetime, float]:
    """A sample holds the day's running total, and zero while egress was not reporting."""
    spend: dict[datetime, float] = defaultdict(float)
    for samples in by_day:
        total = 0.0
        for sample in samples:
            spend[_floor(_time(sample, zone), bar)] += max(sample.spent_usd - total, 0)
            total = max(total, sample.spent_usd)
    return spend


def _peaks(
    samples: Sequence[Sample], field: str, factor: float, scale: Scale, zone: ZoneInfo
) -> dict[datetime, float]:
    """Where there was no heartbeat, the curve has a gap."""
    peaks: dict[datetime, float] = defaultdict(float)
    for sample in samples:
        at = _floor(_time(sample, zone), scale.point)
        peaks[at] = max(peaks[at], getattr(sample, field) * factor)
    gaps = {at + scale.point: math.nan for at in peaks}
    return {at + scale.point / 2: value for at, value in sorted((gaps | peaks).items())}


def _curve(axes: Any, title: str, unit: str, colour: str, points: dict[datetime, float]) -> None:
    times, values = list(points), list(points.values())
    axes.plot(times, values, color=colour, linewidth=2, marker="o", markersize=2.5)
    axes.fill_between(times, values, color=colour, alpha=0.15)
    peak = max(value for value in values if not math.isnan(value))
    _frame(axes, title, f"peak {peak:.0f}{unit}", peak, least_top=10)
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter(f"{{x:.0f}}{unit}"))


def _frame(axes: Any, title: str, headline: str, peak: float, least_top: float) -> None:
    axes.set_title(title, loc="left", fontweight="bold")
    axes.set_title(headline, loc="right", color="#555555", fontsize=15)
    axes.set_ylim(0, max(peak * 1.1, least_top))
    axes.yaxis.set_major_locator(ticker.MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def _time(sample: Sample, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(sample.timestamp / 1000, UTC).astimezone(zone)


def _floor(moment: datetime, step: timedelta) -> datetime:
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight + (moment - midnight) // step * step


if __name__ == "__main__":
    _, folder, chosen, seconds, zone_name = sys.argv
    local = ZoneInfo(zone_name)
    sys.stdout.buffer.write(
        draw(Path(folder), chosen, datetime.fromtimestamp(float(seconds), local), local)
    )
