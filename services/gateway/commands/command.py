"""What a command is, and what it is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from services.gateway.access import Access
from services.gateway.events import Sender
from services.gateway.media.downloads import Fetch
from services.gateway.publishing.places import OpenChannel
from services.gateway.turns.turns import Turns
from shared.bus import Delivery
from shared.catalog import CatalogWatch
from shared.messages.base import Attachment, Button, Chat, Message, Person, Said, Value
from shared.messages.chat import Outgoing
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.streams import OUTBOX, SOUL_COMMANDS

R = TypeVar("R", bound=Value)


@dataclass(frozen=True)
class Desk:
    runtime: Runtime
    access: Access
    turns: Turns
    plugins: CatalogWatch
    fetch: Fetch | None  # a file from Telegram
    open_channel: OpenChannel | None


@dataclass(frozen=True)
class Call:
    desk: Desk
    person: Person
    sender: Sender
    argument: str
    delivery: Delivery
    said: Said | None = None  # None for a button

    @property
    def chat(self) -> Chat:
        return self.sender.chat

    async def ask_soul(self, message: Message, reply: type[R], seconds: float | None = None) -> R:
        return await self.desk.runtime.bus.ask(SOUL_COMMANDS, message, reply, seconds)

    async def change_soul(self, command: Message) -> str | None:
        """Returns soulstore's refusal, if there is one."""
        return (await self.ask_soul(command, Done)).refusal


@dataclass(frozen=True)
class Reply:
    """Plain text by default: what people and models wrote can stand in it as it is."""

    text: str
    buttons: tuple[Button, ...] = ()
    attachment: Attachment | None = None
    markdown: bool = False


async def say(
    delivery: Delivery, chat: Chat, reply: Reply | str | None, to: int | None = None
) -> None:
    """Acknowledges `delivery` with it. In a group it is a reply to the message `to`."""
    if reply:
        parts = vars(Reply(reply) if isinstance(reply, str) else reply)
        async with delivery.transaction() as transaction:
            reply_to = None if chat.is_private else to
            transaction.publish(OUTBOX, Outgoing(chat=chat, reply_to=reply_to, **parts))


Handler = Callable[[Call], Awaitable[Reply | str | None]]


@dataclass(frozen=True)
class Command:
    """Typed after a slash, or the verb of a button."""

    name: str
    run: Handler
    summary: str = ""
    owner_only: bool = True  # and so refused in a group, where nobody is the owner
    even_when_halted: bool = False
    for_host: bool = False  # the owner may use it in a group all the same

    def is_open_to(self, person: Person) -> bool:
        return person.is_owner or not self.owner_only or (person.is_host and self.for_host)
