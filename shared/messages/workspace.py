"""A scope's lasting folder in the sandbox. Cognition's calls are answered with `Told`."""

from shared.messages.base import Attachment, Message, Text, Value
from shared.messages.turns import ForTicket
from shared.tickets import EVOLUTION, TEST_TURN, Ticket

COMMAND_SECONDS = 120
# How long a caller waits. A command may first have to wait for another.
COMMAND_WAIT, FILE_WAIT = 300, 30


def has_workspace(ticket: Ticket) -> bool:
    return ticket.purpose not in (EVOLUTION, TEST_TURN)


class Act(ForTicket):
    id: str  # one that is made again is carried out once


class RunShell(Act):
    command: Text


class WriteFile(Act):
    path: Text
    content: Text


class LayOut(Act):
    folder: Text
    files: Attachment  # made by `shared.transit.zipped`


class Stow(ForTicket):
    """The answer's text is the file's path."""

    name: Text
    file: Attachment


class SendFile(Act):
    """For gateway, which fetches the file."""

    path: Text

    @property
    def lane(self) -> str:
        return self.ticket


class InWorkspace(Message):
    scope: str


class FetchFile(InWorkspace):
    """Answered with `Fetched`."""

    path: Text
    only_locate: bool = False


class Fetched(Value):
    file: Attachment | None = None
    location: Text = ""  # as the sandbox sees it
    refusal: Text | None = None


class ListFiles(InWorkspace):
    """Answered with `Listing`."""


class Listing(Value):
    newest: tuple[tuple[Text, int], ...] = ()  # paths and sizes
    files: int = 0
    used: int = 0
    room: int = 0
    refusal: Text | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.used or self.refusal)


class ClearWorkspace(InWorkspace):
    """Answered with `Told`."""


FROM_COGNITION = (RunShell, WriteFile, LayOut, Stow)
FROM_GATEWAY = (FetchFile, ListFiles, ClearWorkspace)
