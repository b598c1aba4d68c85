"""Fatigue, from 0 to 100: 0.4 event-loop utilisation, 0.3 memory growth and 0.3 activity."""

from collections.abc import Sequence
from statistics import fmean

SAMPLES = 6

# What counts as all that it can take.
_FULL_UTILIZATION, _FULL_GROWTH_MB, _FULL_ACTIVITY = 0.85, 4.0, 20.0


def fatigue(utilization: Sequence[float], growth_mb: Sequence[float], activity: float) -> float:
    """The two series end with this heartbeat, and are averaged over their last six."""
    return (
        40 * _share(fmean(utilization[-SAMPLES:]), _FULL_UTILIZATION)
        + 30 * _share(fmean(growth_mb[-SAMPLES:]), _FULL_GROWTH_MB)
        + 30 * _share(activity, _FULL_ACTIVITY)
    )


def _share(value: float, full: float) -> float:
    return min(max(value / full, 0), 1)


def has_just_saturated(utilization: Sequence[float]) -> bool:
    """At the second heartbeat in a row. A Z-score would get used to a loop that stays full."""
    return [each >= _FULL_UTILIZATION for each in [0, 0, *utilization][-3:]] == [False, True, True]
