"""Listens to the pulses, and tells the owner once of each service that goes silent."""

import asyncio
import itertools
import re

from services.guardian.herald import Herald
from services.guardian.rollout import Rollout
from services.guardian.rules.roll import Roll
from shared.bus import Delivery
from shared.messages.guardian import ModelOverloaded, Pulse
from shared.runtime import Runtime
from shared.streams import COGNITION

_STALE_SECONDS = 30  # what queued while guardian was down says nothing about now


class RollCall:
    def __init__(self, runtime: Runtime, roll: Roll, herald: Herald, rollout: Rollout) -> None:
        self._runtime, self._roll, self._herald = runtime, roll, herald
        self._condition, self._rollout = herald.records.condition, rollout

    async def on_pulse(self, pulse: Pulse, delivery: Delivery) -> None:
        if delivery.age > _STALE_SECONDS:
            return
        service, condition = delivery.stream.producer, self._condition
        if service is COGNITION:
            pulse = self._rollout.as_measured(pulse)
        before = condition.switch.level, condition.state
        if self._roll.hear(service, pulse):
            condition.hear_a_person(self._runtime.clock.now())
        if instance := self._roll.instances.get((service, pulse.instance)):
            condition.switch.weigh(instance.name, pulse.rss_mb)
        if before != (condition.switch.level, condition.state):
            await self._herald.announce()

    async def on_overload(self, report: ModelOverloaded, delivery: Delivery) -> None:
        if delivery.age <= _STALE_SECONDS:
            now = self._runtime.clock.now()
            self._condition.switch.fail(report.ticket, "the model overloaded or out of reach", now)
            await self._herald.announce()

    async def run(self) -> None:
        bus = self._runtime.bus
        for is_time_to_post in itertools.cycle((False, True)):
            await asyncio.sleep(bus.patience.pulse_every / 2)
            if not bus.problem():  # without Redis nobody can report
                self._note(self._roll.call())
                await self._herald.announce(even_unchanged=is_time_to_post)

    def _note(self, missing: set[str]) -> None:
        """Once for a service, however many workers it has, until it has run steadily again."""
        told, now = self._herald.records.missing, self._runtime.clock.now()
        failing = {name: re.split("[ -]", name)[0] for name in sorted(missing)}
        if news := [name for name, service in failing.items() if service not in told]:
            self._herald.tell(f"No steady word from {', '.join(news[:5])}. /status shows more.")
        for service in set(failing.values()) - told:
            self._condition.switch.fail(f"silent:{service}", "a silent service", now)
        steady = {str(each.service) for each in self._roll.live if each.is_steady}
        if back := sorted(told & steady - set(failing.values())):
            self._herald.tell(f"Reporting again: {', '.join(back)}.")
        self._herald.records.missing = (told | set(failing.values())) - set(back)
