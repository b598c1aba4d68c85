"""Sums up each finished day, and lets old samples go."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from services.soulstore import documents as files
from services.soulstore.soul import Soul
from services.soulstore.workload import trend
from shared.messages.guardian import Sample
from shared.soul_format.layout import IDENTITY
from shared.soul_format.workload import DAYS_KEPT, label, percentile, samples_in

METRICS_KEPT_DAYS = 90
_LOG = re.compile(r"logs/elu-([\d-]{10})\.jsonl")
_METRICS = re.compile(r"metrics/([\d-]{10})\.json")


def close_days(soul: Soul, today: date) -> None:
    """Every day before `today` that has no metrics yet, however long ago it ended."""
    changes: dict[str, bytes | None] = {}
    metrics = {day: soul.vault.read(name) for day, name in _dated(soul, _METRICS)}
    ours = set()  # metrics that came with an imported soul are not ours to delete
    for day, name in _dated(soul, _LOG):
        if day < today and day not in metrics and (samples := samples_in(soul.vault.lines(name))):
            metrics[day] = changes[f"metrics/{day}.json"] = _metrics_of(day, samples)
        if (today - day).days > DAYS_KEPT:
            changes[name] = None
    p95 = {}
    for day, content in metrics.items():
        with suppress(ValueError, LookupError, TypeError):  # edited by hand
            figures = json.loads(content)
            p95[day] = float(figures["performance"]["eluP95"])
            ours |= {day} if "label" in figures else set()
    changes |= {
        f"metrics/{day}.json": None for day in ours if (today - day).days > METRICS_KEPT_DAYS
    }

    identity = soul.document(IDENTITY, files.Identity)
    news = trend.history(p95, today), trend.summary(p95, today)
    if news != (identity.workload_history, identity.workload_summary):
        identity.workload_history, identity.workload_summary = news
        changes[IDENTITY] = files.as_file(identity)
    if changes:
        soul.write("close days", "guardian", replace=changes)


def is_workload(name: str) -> bool:
    return bool(_LOG.fullmatch(name) or _METRICS.fullmatch(name))


def _dated(soul: Soul, pattern: re.Pattern[str]) -> Iterator[tuple[date, str]]:
    for name in list(soul.vault.seals):
        if (match := pattern.fullmatch(name)) and soul.vault.has_verified(name):
            with suppress(ValueError):
                yield date.fromisoformat(match[1]), name


def _metrics_of(day: date, samples: Sequence[Sample]) -> bytes:
    elu, fatigue = [each.utilization for each in samples], [each.fatigue for each in samples]
    performance = {
        f"{name}{suffix}": percentile(values, share)
        for name, values in (("elu", elu), ("fatigue", fatigue))
        for suffix, share in (("P50", 0.5), ("P95", 0.95), ("Max", 1))
    }
    figures: dict[str, Any] = {
        "date": day.isoformat(),
        "label": label(performance["eluP95"]),
        "samples": len(samples),
        "performance": performance | {"rssMaxMB": max(each.rss_mb for each in samples)},
        "cost": {"totalCostUsd": max(each.spent_usd for each in samples)},
    }
    return json.dumps(figures, indent=2).encode() + b"\n"
