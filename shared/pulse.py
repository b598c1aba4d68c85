"""Every instance of every service tells guardian how it is, every few seconds."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from redis.exceptions import RedisError

from shared.bus import Bus
from shared.gauges import Gauges
from shared.messages.guardian import Pulse
from shared.releases import instance_name
from shared.streams import PULSES
from shared.tasks import until_tick

_AFTER_A_MESSAGE = 0.05  # of the usual interval: soon, yet out of the answer's way


class Pulser:
    def __init__(self, bus: Bus, gauges: Gauges, instance: str) -> None:
        self._bus, self._gauges, self._instance = bus, gauges, instance_name(instance)
        self._run = secrets.token_hex(4)
        self._people = 0
        self._hurry = asyncio.Event()
        self._at_start = (0.0, 0.0)
        self.spent: Callable[[], dict[date, float]] = dict

    def heard_a_person(self, *, while_asleep: bool) -> None:
        self._people += 1
        if while_asleep:
            self._hurry.set()

    async def run(self, problems: Callable[[], list[str]]) -> None:
        self._at_start = self._gauges.loop_seconds()  # importing is not load
        every = self._bus.patience.pulse_every
        while True:
            await self.send(problems())
            with suppress(TimeoutError):
                async with asyncio.timeout(until_tick(every)):
                    await self._hurry.wait()
                await asyncio.sleep(every * _AFTER_A_MESSAGE)
            self._hurry.clear()

    async def send(self, problems: list[str], *, leaving: bool = False) -> None:
        busy, wall = self._gauges.loop_seconds()
        pulse = Pulse(
            instance=self._instance,
            run=self._run,
            busy_seconds=max(busy - self._at_start[0], 0),
            wall_seconds=wall - self._at_start[1],
            handled=self._bus.handled,
            people=self._people,
            rss_mb=self._gauges.rss_mb(),
            spent=self.spent(),
            problems=tuple(problems),
            leaving=leaving,
        )
        with suppress(RedisError, TimeoutError):
            async with asyncio.timeout(self._bus.patience.reply):
                await self._bus.publish(PULSES[self._bus.service], pulse)
