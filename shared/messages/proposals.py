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


class ProposeAgent(Proposal):
    name: Text
    text: Text  # of its file


class ProposeRoutine(Proposal):
    text: Text  # the prompt
    timing: Timing


class ProposeNameAndZone(Proposal):
    name: Text  # the bot's. Either may be empty
    zone: Text


KINDS: tuple[type[Proposal], ...] = (
    ProposeAgent,
    ProposeGoal,
    ProposeNameAndZone,
    ProposeRoutine,
    ProposeSkill,
)
