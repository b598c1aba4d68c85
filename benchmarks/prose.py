"""Seeded text whose words are as unevenly common as real ones, the day's own among them."""

import itertools
import random
import re
import tomllib
from pathlib import Path

DAY = tomllib.loads((Path(__file__).parent / "day.toml").read_text())
_COMMONEST = "the I to and a of it you that is in for my was with on but have this so"
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "or")]


class Prose:
    def __init__(self, seed: int = 1) -> None:
        draw = random.Random(0)
        real = sorted(set(re.findall(r"[a-z]{4,}", " ".join(DAY["messages"]))))
        made = ["".join(draw.choices(_SYLLABLES, k=draw.choice((2, 3)))) for _ in range(20_000)]
        everyday = real + made[:3000]
        draw.shuffle(everyday)
        self._words = _COMMONEST.split() + everyday + made[3000:]
        self._zipf = list(itertools.accumulate(1 / (n + 2) for n in range(len(self._words))))
        self._random = random.Random(seed)

    def __call__(self, words: int) -> str:
        drawn = self._random.choices(self._words, cum_weights=self._zipf, k=words)
        return " ".join(drawn).capitalize() + "."
