"""The parts that many messages share."""

from datetime import datetime
from typing import Annotated, Any, Literal
from unicodedata import category

from pydantic import BaseModel, BeforeValidator

from shared.tiers import Tier

OWNER = "owner"
GROUP_SCOPE = "group:"  # and its chat id


def _encodable(text: Any) -> Any:
    return text.encode(errors="replace").decode() if isinstance(text, str) else text


# JSON can carry half of a surrogate pair, which UTF-8 cannot.
Text = Annotated[str, BeforeValidator(_encodable)]


class Value(BaseModel, frozen=True, hide_input_in_errors=True, defer_build=True):
    pass


class Message(Value):
    @property
    def lane(self) -> str | None:
        """Messages of one lane are handled one at a time, in order. Others run side by side."""
        return None


class Person(Value):
    id: str  # OWNER, or a guest's Telegram id: the owner stays one person on every account
    name: Text = ""
    # In a group the owner is a guest too, so that nothing private follows them there.
    is_host: bool = False

    @property
    def is_owner(self) -> bool:
        return self.id == OWNER

    @property
    def label(self) -> str:
        """What the model calls them in a group. No name can pass for the owner's."""
        plain = "".join(" " if category(each)[0] in "PSCZ" else each for each in self.name)
        name = " ".join(plain.split())[:20].rstrip() or "Someone"
        return f"{name} (owner)" if self.is_host else name


def signed(label: str, text: str) -> str:
    return f"[{label}] {text}"


class Chat(Value):
    """One conversation: a Telegram chat, a topic in one, or the terminal."""

    id: int
    topic: int | None = None

    @property
    def is_terminal(self) -> bool:
        return self.id == 0

    @property
    def is_private(self) -> bool:
        return self.id >= 0

    def scope(self, person: Person) -> str:
        """Whose memory a turn here reads and adds to. A group's is its own."""
        return person.id if self.is_private else f"{GROUP_SCOPE}{self.id}"

    @property
    def key(self) -> str:
        if self.is_terminal:
            return "terminal"
        return f"{self.id}/{self.topic}" if self.topic else str(self.id)


TERMINAL = Chat(id=0)


class InChat(Message):
    chat: Chat

    @property
    def lane(self) -> str:
        return self.chat.key


FileKind = Literal["photo", "file", "voice", "audio"]


class SentFile(Value):
    """A file that is still with Telegram. Only gateway can fetch it."""

    id: str
    kind: FileKind
    name: Text
    size: int | None = None
    seconds: int = 0

    @property
    def is_recording(self) -> bool:
        return self.kind in ("voice", "audio")

    @property
    def label(self) -> str:
        """What stands for it in the text of its message."""
        unnamed = {"photo": "[Photo]", "voice": "[Voice message]"}
        return unnamed.get(self.kind, f"[{self.kind.title()}: {self.name}]")


class Said(Value):
    """One message from a person."""

    id: int
    text: Text  # with marks for its files, and for what it quotes or passes on
    own: Text | None = None  # the person's own words, where the text is more than those
    files: tuple[SentFile, ...] = ()  # in the order of their marks
    forwarded: bool = False  # it holds someone else's words

    @property
    def words(self) -> str:
        return self.text if self.own is None else self.own


Outcome = Literal["answered", "stopped", "failed", "refused", "undelivered"]
Hearsay = Literal["forward", "web", "file"]


class Handling(Value):
    """How an answer came about."""

    tools: tuple[Text, ...] = ()
    failed: tuple[Text, ...] = ()  # those of them whose last call was an error
    hearsay: Hearsay | None = None  # the model had words that are not the person's


class Exchange(Value):
    """What a person said and what reached them. `said` is empty when the bot spoke first."""

    id: str
    at: datetime
    person: Person
    chat: Chat
    said: tuple[Said, ...]
    reply: Text
    outcome: Outcome = "answered"
    tier: Tier | None = None
    handling: Handling = Handling()


class Button(Value):
    label: str
    action: str  # at most 64 bytes: a verb, then its arguments, with colons between


class Attachment(Value):
    """A file in transit: see `shared.transit`."""

    name: str
    key: str


class Notice(Message):
    """Something that the owner must hear."""

    id: str  # a notice that is sent again is shown once
    text: Text
    markdown: bool = False
    buttons: tuple[Button, ...] = ()
    remembered_as: str = ""  # in the thread, if not as its text
    attachment: Attachment | None = None
    board: str | None = None  # it replaces the last notice of this board, and is not remembered

    @property
    def lane(self) -> str:
        return "notices"
