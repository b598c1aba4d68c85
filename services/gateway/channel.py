"""What gateway needs from Telegram or the terminal in order to speak."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from shared.bus import TryLater
from shared.messages.base import Chat
from shared.messages.chat import Outgoing

Send = Callable[[], Awaitable[object]]


class Undeliverable(Exception):
    """Trying again would not help: the bot is blocked, or the chat is gone."""


class Channel(Protocol):
    seconds_between_drafts: float

    async def prepare(self, message: Outgoing) -> Sequence[Send]:
        """Waits until the chat is free. Each part's send may raise `Undeliverable`, `TryLater`."""

    async def send_file(self, chat: Chat, name: str, content: bytes) -> None:
        """Raises as a send does."""

    async def draft(self, chat: Chat, draft: int, markdown: str, reply_to: int | None) -> bool:
        """Show an unfinished answer, if that can be done now."""


class Channels:
    def __init__(self, terminal: Channel, telegram: Channel | None) -> None:
        self._terminal, self._telegram = terminal, telegram

    def reaches(self, chat: Chat) -> bool:
        return chat.is_terminal or self._telegram is not None

    def of(self, chat: Chat) -> Channel:
        channel = self._terminal if chat.is_terminal else self._telegram
        if channel is None:
            raise TryLater  # it waits for a start with a token
        return channel
