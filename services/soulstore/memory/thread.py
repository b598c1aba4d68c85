"""Which turns of a thread go into a prompt. Positions count tokens from the thread's start."""

import math
from datetime import timedelta

from shared.messages.soul import THREAD_TOKENS

MESSAGE_TOKENS = 4000  # of one side of one turn, so that the last turn always fits
STEP_TOKENS = 4000
IDLE = timedelta(hours=1)
TOKENS_AFTER_IDLE = 1500


def earliest_start(length: int) -> int:
    """No turn that starts before this is shown. It moves in steps, to spare the cache."""
    return max(math.ceil((length - THREAD_TOKENS) / STEP_TOKENS), 0) * STEP_TOKENS


def floor_after(floor: int, length: int, silence: timedelta) -> int:
    """No turn that ends by this is shown. After a pause the cache is cold: less is cheaper."""
    return max(floor, length - TOKENS_AFTER_IDLE) if silence > IDLE else floor
