"""The owner's skills, which soulstore keeps."""

from pydantic import Field

from shared.messages.base import Attachment, Message, Text, Value
from shared.messages.soul import Done, SoulCommand, SoulQuery
from shared.messages.turns import ForTicket

INSTRUCTIONS = "SKILL.md"
NO_SUCH_SKILL = "I have no such skill. /skills lists them."
LAYER_TOKENS = 400
MOST_BYTES = 10 * 2**20  # of one skill, zipped or not


class AddSkill(SoulCommand):
    """Answered with `Added`."""

    file: Attachment  # a zip or a SKILL.md
    replace: bool = False


class Added(Done):
    name: str = ""
    occupied: bool = False  # another skill has the name, so nothing was changed
    report: str = ""


class TrySkill(SoulQuery):
    """Answered with `Added`, which says what stands in the way of this SKILL.md."""

    text: Text


class RemoveSkill(SoulCommand):
    """Answered with `Done`."""

    name: Text


class ListSkills(SoulQuery):
    pass


class Listed(Value):
    descriptions: dict[str, str]  # by name


class ShowSkill(SoulQuery):
    name: Text


class Copy(Done):
    attachment: Attachment | None = None


class ReadSkill(ForTicket):
    """Answered with `Reading`. A name that no skill has is searched for."""

    name: Text
    file: Text | None = None
    part: int = 1


class Reading(Done, ser_json_bytes="base64", val_json_bytes="base64"):
    text: str = ""
    name: str = ""  # this and the files come with the first part of the instructions
    files: dict[str, bytes] = Field(default_factory=dict)


COMMANDS: tuple[type[Message], ...] = (AddSkill, TrySkill, RemoveSkill, ListSkills, ShowSkill)
