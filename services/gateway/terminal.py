"""The terminal as a channel: `metabot chat` is at the other end of two streams."""

from collections.abc import Sequence
from functools import partial

from services.gateway.channel import Send
from services.gateway.events import Event, Pressed, Sender, Wrote
from shared.bus import Bus
from shared.messages.base import TERMINAL, Chat, Said
from shared.messages.chat import Outgoing, Shown, Typed
from shared.streams import SCREEN

AT_THE_KEYBOARD = Sender(user=None, name="", chat=TERMINAL)


def event_of(typed: Typed) -> Event:
    return Pressed(typed.action) if typed.action else Wrote(Said(id=typed.id, text=typed.text))


class TerminalChannel:
    seconds_between_drafts = 0.1

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def prepare(self, message: Outgoing) -> Sequence[Send]:
        shown = Shown(
            text=message.text,
            markdown=message.markdown,
            draft=bool(message.board),
            buttons=message.buttons,
            settles=bool(message.record.said) if message.record else not message.board,
        )
        return [partial(self._bus.publish, SCREEN, shown)]

    async def send_file(self, chat: Chat, name: str, content: bytes) -> None:
        is_readable = name.endswith((".diff", ".md"))
        text = (
            content.decode(errors="replace")
            if is_readable
            else f"A terminal cannot be sent {name}."
        )
        await self._bus.publish(SCREEN, Shown(text=text))

    async def draft(self, chat: Chat, draft: int, markdown: str, reply_to: int | None) -> bool:
        await self._bus.publish(SCREEN, Shown(text=markdown[-4000:], markdown=True, draft=True))
        return True
