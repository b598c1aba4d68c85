"""Evolution's leave to start: the kill switch, the circuit breaker, and a ticket."""

from datetime import datetime, timedelta

from services.guardian.herald import Herald
from services.guardian.rules.breaker import FAILURES
from shared.bus import Delivery
from shared.messages.base import TERMINAL, Person
from shared.messages.evolution import AskLeave, CountFailure, HandBack, Leave
from shared.messages.soul import Done
from shared.runtime import Runtime
from shared.standing import Level, Standing
from shared.tickets import EVOLUTION, Ticket, new_id, ticket_key

_SHARE_OF_THE_BUDGET = 0.4
_TIME = timedelta(hours=1)


class Clearance:
    def __init__(self, runtime: Runtime, herald: Herald) -> None:
        self._runtime, self._herald, self._records = runtime, herald, herald.records

    async def on_ask(self, question: AskLeave, _: Delivery) -> Leave:
        local = await self._runtime.local_time()
        if objection := _switch_objection(self._herald.standing(local)):
            return Leave(switch_objects=objection)
        if objection := self.breaker_objection(local):
            return Leave(breaker_objects=objection)
        await self._close_ticket()
        budget = (await self._runtime.profile()).budget(self._runtime.settings)
        ticket = Ticket(
            id=new_id(),
            person=Person(id=EVOLUTION),  # so that it opens nobody's memories
            chat=TERMINAL,
            purpose=EVOLUTION,
            cap_usd=max(budget * _SHARE_OF_THE_BUDGET - question.spent_usd, 0),
            deadline=local + _TIME,
            background=True,
        )
        self._records.evolution_ticket = ticket.id
        await self._herald.announce()
        await self._runtime.bus.redis.set(ticket_key(ticket.id), ticket.model_dump_json(), ex=_TIME)
        return Leave(ticket=ticket.id)

    async def on_hand_back(self, _report: HandBack, _: Delivery) -> None:
        await self._close_ticket()

    async def on_failure(self, report: CountFailure, _: Delivery) -> Done:
        self._records.breaker.fail(report.evolution, self._runtime.clock.now())
        await self._herald.announce()
        return Done()

    def breaker_objection(self, local: datetime) -> str | None:
        if until := self._records.breaker.open_until(self._runtime.clock.now()):
            when = f"{until.astimezone(local.tzinfo):%a %H:%M}"
            return f"open until {when}, after {FAILURES} failures in a row"
        return None

    async def _close_ticket(self) -> None:
        if ticket := self._records.evolution_ticket:
            await self._runtime.bus.redis.delete(ticket_key(ticket))
            self._records.evolution_ticket = None


def _switch_objection(standing: Standing) -> str | None:
    if standing.starts_background(exploring=False):
        return None
    if standing.level is not Level.NORMAL:
        return f"the level is {standing.level}"
    return "I am too tired for now" if standing.takes_turns else "I am stopping or shut down"
