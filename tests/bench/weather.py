"""A model under long load: it echoes slowly, and fails at random."""

import random
from collections import Counter
from dataclasses import replace

from tests.bench.claude import Break, Claude, Fail, Request, Say, Step

_TROUBLES = {
    "429": Fail(429, retry_after=1),
    "529": Fail(529),
    "cut": Break("cut"),
    "error": Break("error"),
    "eof": Break("eof"),
}
# So that the load does not use up the day's budget.
_NEARLY_FREE = {
    "input_tokens": 1,
    "output_tokens": 1,
    "cache_read_input_tokens": 0,
    "cache_creation_input_tokens": 0,
}


class Weather:
    """Give it to `claude.always`. `trouble` is the share of calls that fail."""

    def __init__(self, claude: Claude, seconds: float, trouble: float = 0, seed: int = 0) -> None:
        self._claude, self._seconds, self._trouble = claude, seconds, trouble
        self._random = random.Random(seed)
        self._broken: set[str] = set()
        self.calls: Counter[str] = Counter()

    def __call__(self, request: Request) -> Step:
        self._claude.requests.pop()  # this one: thousands of prompts are not worth keeping
        text = request.last_user_text
        # An answer that breaks off three times is given up, by design.
        if self._random.random() < self._trouble and text not in self._broken:
            name, step = self._random.choice(list(_TROUBLES.items()))
            self._broken.update([text] * isinstance(step, Break))
        else:
            name, step = "answered", Say(f"echo: {text}", delay=self._seconds)
        self.calls[name] += 1
        return replace(step, usage=_NEARLY_FREE)
