"""The files that people send, on their way to a turn."""

from shared.messages.base import Attachment, Said, SentFile, Text, Value
from shared.messages.turns import ForTicket

LONGEST_RECORDING = 600  # seconds


class GetFiles(ForTicket):
    """Answered with `Files`. Which files those are is the ticket's say."""

    @property
    def lane(self) -> str:
        return self.ticket


class Download(Value):
    file: SentFile
    attachment: Attachment | None = None
    problem: str = ""  # why there is no attachment, for the person


class Files(Value):
    said: tuple[Said, ...] = ()  # with the words of each recording in its place
    downloads: tuple[Download, ...] = ()
    remarks: tuple[str, ...] = ()  # about recordings, for the person
    earlier_note: Text = ""  # the `Seen.note` of an earlier turn's files


class Transcribe(ForTicket):
    """Answered with `Transcript`."""

    recording: Attachment
    seconds: int


class Transcript(Value):
    text: Text = ""
    problem: str = ""  # why there is no text, for the person


def seconds_to_transcribe(recorded: int) -> float:
    """How long to wait: a model on a small machine is slow."""
    return 45 + recorded / 2
