"""Asking soulstore for an archive of the soul."""

from shared.messages.base import Attachment, Message, Value


class Export(Message):
    pass


class Exported(Value):
    attachment: Attachment | None = None
    path: str | None = None  # on the host, when the archive is too large to send
    missing: tuple[str, ...] = ()  # files of which there is no verified content
    refusal: str | None = None


COMMANDS: tuple[type[Message], ...] = (Export,)
