"""The log of heartbeats, which soulstore writes and guardian reads back."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from shared.messages.guardian import Sample
from shared.soul_format.layout import VERIFIED

DAYS_KEPT = 30
_LABELS = ((0.2, "light"), (0.4, "normal"), (0.6, "heavy"))


def log_of(day: date) -> str:
    return f"logs/elu-{day}.jsonl"


def samples_in(lines: Iterable[bytes]) -> list[Sample]:
    samples = []
    for line in lines:
        with suppress(ValueError):  # half written, or the owner's own
            samples.append(Sample.model_validate_json(line))
    return samples


def read_samples(soul: Path, day: date) -> list[Sample]:
    """From soulstore's verified copy, which a soul that was just moved may not have yet."""
    for folder in (soul / VERIFIED, soul):
        with suppress(OSError):
            return samples_in((folder / log_of(day)).read_bytes().splitlines())
    return []


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def label(p95: float) -> str:
    return next((name for limit, name in _LABELS if p95 < limit), "burst")
