"""Kills containers, pauses them and cuts them off, and always puts them back."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.deployed.meters import members

ONLINE = ("gateway", "egress")


@dataclass(frozen=True)
class Fault:
    kind: str  # kill, pause, move (to another address), or the network to cut: inside or outside
    service: str
    container: str
    seconds: float

    @property
    def may_repeat_a_send(self):
        return self.service == "gateway" and self.kind in ("kill", "outside")


class Chaos:
    def __init__(self, stack, random):
        self._stack, self._random, self._members = stack, random, members(stack)
        self._busy = defaultdict(asyncio.Lock)
        self.history = []  # (fault, from, to)

    def draw(self, kinds, services, longest):
        service = self._random.choice(services)
        container = self._random.choice([each for name, each in self._members if name == service])
        kind = self._random.choice([k for k in kinds if k != "outside" or service in ONLINE])
        return Fault(kind, service, container, round(self._random.uniform(1, longest), 1))

    async def inflict(self, fault):
        do, *undo = self._commands(fault)
        async with self._busy[fault.container]:
            began = time.time()
            print(time.strftime("%X"), fault, flush=True)
            done = await asyncio.to_thread(self._stack.attempt, *do)
            if "unable to freeze" in done.err:  # the kernel may refuse on a busy machine
                return
            assert done.status == 0, done.err
            try:
                await asyncio.sleep(fault.seconds)
            finally:
                for command in undo:
                    await asyncio.to_thread(self._stack.docker, *command)
                self.history.append((fault, began, time.time()))

    def explains(self, first, second):
        """Whether a send could have been in flight. Telegram's times are in whole seconds."""
        return any(
            fault.may_repeat_a_send and began <= second + 1 and first <= ended
            for fault, began, ended in self.history
        )

    def _commands(self, fault):
        """The one that does it, then those that undo it."""
        target = fault.container
        if fault.kind == "kill":
            return ("kill", target), ("start", target)
        if fault.kind == "pause":
            return ("pause", target), ("unpause", target)
        network = f"{self._stack.project}_{fault.kind.replace('move', 'inside')}"
        cut = "network", "disconnect", network, target
        join = "network", "connect", f"--alias={fault.service}", network, target
        if fault.kind != "move":
            return cut, join
        squatter = f"{target}-squatter"  # holds the old address for a moment
        waiting = f"--name={squatter}", f"--network={network}", "--entrypoint=sleep", "redis:8"
        return cut, ("run", "-d", *waiting, "60"), join, ("rm", "-fv", squatter)
