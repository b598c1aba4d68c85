"""What the model would like a person to agree to. Each is answered with `Done`."""

from shared.messages.base import Text
from shared.messages.turns import ForTicket


class Proposal(ForTicket):
    id: str  # one that is made again is shown, and carried out, once

    @property
    def lane(self) -> str:
        return self.ticket


class ProposeGoal(Proposal):
    goal: Text


KINDS: tuple[type[Proposal], ...] = (ProposeGoal,)
