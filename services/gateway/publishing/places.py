"""What can go wrong on the way to the public."""

from collections.abc import Awaitable, Callable

Send = Callable[[str, str], Awaitable[str]]  # takes a title and a text, and says where they are
OpenChannel = Callable[[str], Awaitable[Send]]


class NotPublished(Exception):
    """Certainly nothing went out. Its text tells the owner why."""


class MaybePublished(Exception):
    """Telegram did not say."""
