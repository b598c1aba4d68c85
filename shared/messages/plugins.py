"""Plugins: what they offer, and calls to them."""

from shared.messages.base import Message

PLUGINS_KEY = "sandbox:plugins"

FROM_GATEWAY: tuple[type[Message], ...] = ()
FROM_COGNITION: tuple[type[Message], ...] = ()
