from shared.messages.base import Message

COMMANDS: tuple[type[Message], ...] = ()
