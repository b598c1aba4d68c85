"""How one kind of proposal is put to a person, and what their yes does."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from services.gateway.commands.command import Call, Desk, Reply
from shared.tickets import Ticket


class Unfit(Exception):
    """The proposal cannot be put to the person. Its text goes to the model."""


@dataclass(frozen=True)
class Offer:
    label: str  # of the button that agrees
    # Everything that the button will do, since the model may have been misled. May raise `Unfit`.
    describe: Callable[[Any, Ticket, Desk], Awaitable[Reply]]
    carry_out: Callable[[Any, Call], Awaitable[Reply | str]]  # safe to repeat, by the proposal's id
    owner_only: bool = True  # and then only in private
