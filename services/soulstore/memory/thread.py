"""Which turns of a thread go into a prompt. Positions count tokens from the thread's start."""

import math
from datetime import timedelta

from shared.messages.soul import THREAD_TOKENS

MESSAGE_TOKENS = 4000  # of one side of one turn, so that the last turn always fits
STEP_TOKENS = 4000
RECENT = timedelta(hours=1)
NIGHT = timedelta(hours=6)
TOKENS_AFTER_PAUSE, TOKENS_AFTER_NIGHT = 1000, 1  # and the rest of the turn that they begin in


def earliest_start(length: int) -> int:
    """No turn that starts before this is shown. It moves in steps, to spare the cache."""
    return max(math.ceil((length - THREAD_TOKENS) / STEP_TOKENS), 0) * STEP_TOKENS


def floor_after_pause(floor: int, length: int, stale: int, pause: timedelta) -> int:
    """No turn that ends by this is shown. `stale` is where the turns older than `RECENT` end."""
    kept = TOKENS_AFTER_NIGHT if pause > NIGHT else TOKENS_AFTER_PAUSE
    return max(floor, min(stale, length - kept))
