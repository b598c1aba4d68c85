"""Shares out the 20 messages a minute that Telegram allows a group, all topics together."""

from collections import deque
from datetime import datetime, timedelta

_WINDOW = timedelta(minutes=1)
_WITH_FRAMES = 15  # the rest is kept for answers, which do not wait
_BETWEEN_FRAMES = _WINDOW / _WITH_FRAMES
_LEFT_THE_LINE = timedelta(seconds=3)


class Pace:
    def __init__(self) -> None:
        self._sent: deque[datetime] = deque(maxlen=_WITH_FRAMES)
        self._last_frame: datetime | None = None
        self._line: dict[int, datetime] = {}  # drafts, longest waiting first, and their last try

    def count(self, now: datetime) -> None:
        """Call it for every message and edit, frames included."""
        self._sent.append(now)

    def admits_frame(self, draft: int, now: datetime) -> bool:
        self._line[draft] = now
        self._line = {each: at for each, at in self._line.items() if now - at < _LEFT_THE_LINE}
        spent = len(self._sent) == _WITH_FRAMES and now - self._sent[0] < _WINDOW
        too_soon = self._last_frame and now - self._last_frame < _BETWEEN_FRAMES
        if spent or too_soon or next(iter(self._line)) != draft:
            return False
        del self._line[draft]
        self._last_frame = now
        return True
