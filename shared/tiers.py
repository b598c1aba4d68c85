"""How much model a turn gets, and why."""

from enum import StrEnum

from pydantic import BaseModel


class Tier(StrEnum):
    LIGHT = "light"
    STANDARD = "standard"
    DEEP = "deep"


class Route(BaseModel, frozen=True):
    tier: Tier
    reason: str  # completes "because …" in /model; never quotes the message
