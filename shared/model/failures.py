"""What each of the API's errors means for a turn."""

import re
from collections.abc import Mapping
from typing import Any

from shared.messages.spend import Refusal
from shared.messages.turns import Obstacle
from shared.tickets import TicketClosed

_OF_EGRESS: Mapping[str, Obstacle] = {
    Refusal.BUDGET: Obstacle.BUDGET,
    Refusal.SHARE: Obstacle.SHARE,
    Refusal.TURN_CAP: Obstacle.TURN_CAP,
    Refusal.HALTED: Obstacle.HALTED,
    Refusal.NO_KEY: Obstacle.NO_KEY,
    Refusal.NOT_ALLOWED: Obstacle.REJECTED,
}
_OF_STATUS = {
    401: Obstacle.BAD_KEY,
    402: Obstacle.NO_CREDIT,
    403: Obstacle.BAD_KEY,
    404: Obstacle.NO_MODEL,
    413: Obstacle.TOO_LONG,
}
# A spend limit comes as a 400 or a 429, and only its wording tells it from the others.
_OUT_OF_MONEY = re.compile(r"credit balance|usage limit|spend(ing)? (limit|cap)", re.I)
_ABOUT_THE_WEB = re.compile(r"web.(search|fetch)|url_sources|allowed_callers", re.I)
_TOO_LONG = re.compile(r"too long|context (size|window|length|limit)", re.I)


class NoAnswer(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle


class WebRefused(NoAnswer):
    """An organisation can turn the web tools off, and a proxy may not know them."""


class Transient(Exception):
    def __init__(self, retry_after: float = 0, *, had_begun: bool = False) -> None:
        super().__init__(retry_after)
        self.retry_after, self.had_begun = retry_after, had_begun


def failure(status: int, body: Any, retry_after: str = "") -> Exception:
    error = body.get("error") if isinstance(body, dict) else None
    error = error if isinstance(error, dict) else {}
    kind, message = str(error.get("type")), str(error.get("message"))
    if kind == Refusal.NO_TICKET:
        return TicketClosed()
    if obstacle := _OF_EGRESS.get(kind) or _OF_STATUS.get(status):
        return NoAnswer(obstacle)
    if status in (400, 429) and not retry_after and _OUT_OF_MONEY.search(message):
        return NoAnswer(Obstacle.NO_CREDIT)
    if status == 400 and _ABOUT_THE_WEB.search(message):
        return WebRefused(Obstacle.REJECTED)
    if status in (408, 409, 429) or status >= 500:
        return Transient(float(retry_after) if retry_after.isdecimal() else 0)
    return NoAnswer(Obstacle.TOO_LONG if _TOO_LONG.search(message) else Obstacle.REJECTED)
