"""What the model would like a person to agree to. Each is answered with `Done`."""

from shared.messages.base import Text
from shared.messages.turns import ForTicket
from shared.timing import Timing


class Proposal(ForTicket):
    id: str  # one that is made again is shown, and carried out, once

    @property
    def lane(self) -> str:
        return self.ticket


class ProposeGoal(Proposal):
    goal: Text


class ProposeSkill(Proposal):
    text: Text  # of its SKILL.md
    replace: bool = False


class ProposeRoutine(Proposal):
    text: Text  # the prompt
    timing: Timing


KINDS: tuple[type[Proposal], ...] = (
    ProposeGoal,
    ProposeRoutine,
    ProposeSkill,
)
