"""Between gateway and its two channels, Telegram and the terminal."""

from datetime import datetime

from shared.messages.base import Attachment, Button, Exchange, InChat, Message, Text, Value


class TelegramUpdate(InChat):
    """Stored unparsed, so that one bad update cannot hold up the others."""

    json_text: str
    more_follow: bool  # the same poll brought a later update from this chat


class Typed(Message):
    """A line from the terminal, or a button chosen there."""

    id: int
    text: Text = ""
    action: str | None = None

    @property
    def lane(self) -> str:
        return "terminal"


class Shown(Message):
    """For the terminal. A draft stands until the next draft or message."""

    text: Text
    markdown: bool = False
    draft: bool = False
    buttons: tuple[Button, ...] = ()
    settles: bool = False  # nothing more is on its way, so the terminal may prompt again
    aside: bool = False  # its buttons outlast the answer that follows

    @property
    def lane(self) -> str:
        return "terminal"


class Late(Value):
    """A note that a message gets if it is not on its way by then."""

    after: datetime
    note: str


class Outgoing(InChat):
    """A message that gateway has decided to send."""

    text: Text
    markdown: bool = False
    buttons: tuple[Button, ...] = ()
    silent: bool = False  # it arrives without a sound
    aside: bool = False  # a question from a turn that goes on without waiting for it
    attachment: Attachment | None = None  # sent after the text
    board: str | None = None  # it takes the place of the last message of this board
    reply_to: int | None = None  # the message that asked, in a group
    draft: int | None = None  # in a group it takes this one's place; without text it removes it
    late: Late | None = None
    not_after: datetime | None = None  # later than that it is not sent at all
    record: Exchange | None = None  # once delivered, it goes to the soul and ends its turn
