"""The parts of a day's budget that guests and background work may spend."""

from typing import Literal

from shared.settings import Settings
from shared.tickets import BACKGROUND_SHARE, EVOLUTION, TEST_TURN, Ticket

Share = Literal["guests", "background"]


def share_of(ticket: Ticket) -> Share | None:
    if ticket.purpose in (EVOLUTION, TEST_TURN):  # these have caps of their own
        return None
    if not ticket.person.is_owner:
        return "guests"
    return "background" if ticket.background else None


def size_of(share: Share, settings: Settings) -> float:
    return settings.guest_share if share == "guests" else BACKGROUND_SHARE
