"""Z-scores against the recent past, with a floor in real units."""

import math
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

WINDOW, FEWEST_SAMPLES, Z_LIMIT = 30, 6, 2.5

# On a quiet bot anything at all scores a high Z. Below these, nothing is wrong however unusual.
FLOORS = {"utilization": 0.5, "fatigue": 75.0, "growth_mb": 64.0, "activity": 60.0}


def z_score(window: Sequence[float], value: float) -> float:
    """How far `value` lies above `window`, which it is no part of."""
    if len(window) < FEWEST_SAMPLES:
        return 0
    mean = math.fsum(window) / len(window)
    deviation = math.sqrt(math.fsum((each - mean) ** 2 for each in window) / (len(window) - 1))
    return (value - mean) / max(deviation, 1e-6)


class Baselines(BaseModel):
    windows: dict[str, list[float]] = {}

    def admit(self, sample: Mapping[str, float]) -> list[str]:
        """Score the sample, then let it join. Returns the metrics that were anomalous."""
        anomalous = []
        for metric, floor in FLOORS.items():
            window, value = self.windows.get(metric, []), sample[metric]
            if value > floor and z_score(window, value) > Z_LIMIT:
                anomalous.append(metric)
            self.windows[metric] = [*window, value][-WINDOW:]
        return anomalous
