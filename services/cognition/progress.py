"""Sends gateway the answer so far: the first word at once, the rest at a pace."""

import asyncio
from contextlib import suppress

from shared.bus import REDIS_AWAY, Bus
from shared.messages.turns import Progress
from shared.streams import ANSWERS
from shared.tickets import Ticket

_GATHER_SECONDS = 0.005  # an answer that arrives all at once needs no draft


class ProgressReporter:
    def __init__(self, bus: Bus, ticket: Ticket) -> None:
        self._bus, self._ticket = bus, ticket
        self._text = self._activity = ""
        self._changed = asyncio.Event()
        self.has_shown = False

    def show(self, text: str) -> None:
        if text and text != self._text:
            self._text, self.has_shown = text, True
            self._changed.set()

    def show_activity(self, activity: str) -> None:
        if activity != self._activity:
            self._activity = activity
            self._changed.set()

    async def run(self) -> None:
        while await self._changed.wait():
            await asyncio.sleep(_GATHER_SECONDS)
            self._changed.clear()
            frame = Progress(ticket=self._ticket.id, text=self._text, activity=self._activity)
            with suppress(*REDIS_AWAY):
                await self._bus.publish(ANSWERS, frame)
            await asyncio.sleep(0.1 if self._ticket.chat.is_terminal else 0.5)
