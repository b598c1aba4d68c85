"""Shows answers while they are being written. Only the newest frame is ever sent."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from services.gateway.channel import Channel, Channels
from services.gateway.turns.conversation import Running
from shared.bus import REDIS_AWAY
from shared.messages.base import Chat
from shared.tasks import cancel_and_wait

PLACEHOLDER_AFTER = 0.3  # a quicker answer needs no "Thinking…"
REFRESH_AFTER = 20  # Telegram drops a draft after 30 s


def draft_number(ticket: str) -> int:
    return int(ticket[:7], 16) + 1


@dataclass
class _Draft:
    chat: Chat
    ticket: str
    asked_in: int | None
    text: str = ""
    activity: str = ""
    over: bool = False
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def frame(self) -> str:
        return f"{self.text}\n\n{self.activity}…".lstrip() if self.activity else self.text

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.changed.wait()


class Drafts:
    def __init__(self, channels: Channels) -> None:
        self._channels = channels
        self._by_chat: dict[Chat, _Draft] = {}
        self._by_ticket: dict[str, _Draft] = {}
        self._painters: set[asyncio.Task[None]] = set()

    def follow(self, chat: Chat, running: Running | None) -> None:
        """Make the chat's draft that of `running`."""
        ticket = running and running.ticket.id
        if (draft := self._by_chat.get(chat)) and draft.ticket != ticket:
            del self._by_chat[chat], self._by_ticket[draft.ticket]
            draft.over = True
            draft.changed.set()
        if running and ticket and chat not in self._by_chat and self._channels.reaches(chat):
            draft = _Draft(chat, ticket, running.asked_in)
            self._by_chat[chat] = self._by_ticket[ticket] = draft
            painter = asyncio.create_task(_paint(draft, self._channels.of(chat)))
            self._painters.add(painter)
            painter.add_done_callback(self._painters.discard)

    def update(self, ticket: str, text: str, activity: str) -> None:
        if draft := self._by_ticket.get(ticket):
            draft.text, draft.activity = text, activity
            draft.changed.set()

    def text(self, ticket: str) -> str:
        return draft.text if (draft := self._by_ticket.get(ticket)) else ""

    async def close(self) -> None:
        await cancel_and_wait(*self._painters)


async def _paint(draft: _Draft, channel: Channel) -> None:
    await draft.wait(PLACEHOLDER_AFTER)
    while not draft.over:
        draft.changed.clear()
        text, shown = draft.frame, False
        with suppress(*REDIS_AWAY):
            shown = await channel.draft(
                draft.chat, draft_number(draft.ticket), text, draft.asked_in
            )
        if text or not shown:  # the first word does not wait behind the placeholder
            await asyncio.sleep(channel.seconds_between_drafts)
        if shown:
            await draft.wait(REFRESH_AFTER)
