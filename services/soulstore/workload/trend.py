"""What the last four weeks of daily P95s say. Days without a heartbeat are left out."""

from collections.abc import Mapping
from datetime import date, timedelta
from statistics import fmean
from typing import Literal

from services.soulstore.documents import Week
from shared.soul_format.workload import label

WEEKS = 4


def trend(p95: Mapping[date, float], today: date) -> Literal["rising", "falling", "steady"] | None:
    """The last three days over the four before."""
    recent, earlier = _mean(p95, today, 1, 3), _mean(p95, today, 4, 7)
    if recent is None or earlier is None:
        return None
    return "rising" if recent > 1.1 * earlier else "falling" if recent < 0.9 * earlier else "steady"


def history(p95: Mapping[date, float], today: date) -> list[Week]:
    """Oldest first. The last week ends yesterday."""
    firsts = range(7 * WEEKS, 0, -7)
    means = ((back, _mean(p95, today, back - 6, back)) for back in firsts)
    return [
        Week(start=today - timedelta(days=back), elu_p95=round(mean, 4), label=label(mean))
        for back, mean in means
        if mean is not None
    ]


def summary(p95: Mapping[date, float], today: date) -> str:
    sentences = []
    if (yesterday := p95.get(today - timedelta(days=1))) is not None:
        sentences.append(
            f"Yesterday was a {label(yesterday)} day for you (ELU P95 {yesterday:.0%})."
        )
    if direction := trend(p95, today):
        sentences.append(f"Your workload is {direction}.")
    if weeks := history(p95, today):
        listed = (f"from {week.start:%m-%d} {week.label} ({week.elu_p95:.0%})" for week in weeks)
        sentences.append(f"By week: {', '.join(listed)}.")
    return " ".join(sentences)


def _mean(p95: Mapping[date, float], today: date, nearest: int, furthest: int) -> float | None:
    values = [value for day, value in p95.items() if nearest <= (today - day).days <= furthest]
    return fmean(values) if values else None
