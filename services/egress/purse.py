"""Reserves money for calls in the order that they came, and charges what they cost."""

import asyncio
import secrets
from dataclasses import dataclass, field
from datetime import date, datetime

from services.egress.allowance import UNLIMITED, Funds, Grant, Need, Wait, decide
from services.egress.books import Books
from services.egress.budget import Budget
from services.egress.day import Line
from services.egress.errors import Failure, Refused
from services.egress.prices import Tokens
from services.egress.shares import share_of
from shared.bus import Delivery
from shared.clock import Clock
from shared.messages.evolution import ReportTicket, TicketCost
from shared.messages.spend import Refusal
from shared.tickets import Ticket

_REFUSALS = {
    Refusal.BUDGET: "what is left of today's budget does not pay for this call",
    Refusal.SHARE: "what is left of this share of the budget does not pay for this call",
    Refusal.TURN_CAP: "what is left of this turn's cap does not pay for this call",
}


@dataclass(eq=False)
class Claim:
    """One call's claim on the money."""

    ticket: Ticket
    model: str
    purpose: str
    need: Need
    used: Tokens = field(default_factory=Tokens)
    id: str = field(default_factory=lambda: secrets.token_hex(4))

    def line(self, tokens: Tokens) -> Line:
        return Line(
            model=self.model,
            purpose=self.purpose,
            share=share_of(self.ticket),
            usd=self.need.rate.cost(tokens),
            tokens=tokens._asdict(),
            guessed_price=self.need.rate.guessed,
        )


@dataclass(frozen=True)
class _Reservation:
    day: date  # a call belongs to the day on which it starts
    usd: float


class Purse:
    def __init__(self, clock: Clock, books: Books, budget: Budget) -> None:
        self._clock, self._books, self._budget = clock, books, budget
        self._waiting: dict[Claim, asyncio.Future[Grant | Refusal]] = {}
        self._reserved: dict[Claim, _Reservation] = {}
        self._turns: dict[str, tuple[datetime, float]] = {}  # deadline and dollars, oldest first

    async def reserve(self, claim: Claim) -> Grant:
        """However this ends, `settle` must follow."""
        if self._books.problem and claim.need.ordinary_usd:
            raise Failure(503, self._books.problem)  # a restart would forget what it cost
        decision = self._waiting[claim] = asyncio.Future[Grant | Refusal]()
        self._serve_the_queue()
        verdict = await decision
        if isinstance(verdict, Refusal):
            raise Refused(verdict, _REFUSALS[verdict])
        return verdict

    def settle(self, claim: Claim) -> None:
        self._waiting.pop(claim, None)
        if reservation := self._reserved.pop(claim, None):
            day = self._books.edit(reservation.day)
            day.in_flight.pop(claim.id, None)
            if any(claim.used):
                line = claim.line(claim.used)
                self._charge_turn(claim.ticket, line.usd)
                day.charge(line)
                self._budget.note_spending()
        self._serve_the_queue()

    async def on_report(self, question: ReportTicket, _: Delivery) -> TicketCost:
        return TicketCost(usd=self._spent_on(question.ticket))

    def _spent_on(self, ticket_id: str) -> float:
        return self._turns[ticket_id][1] if ticket_id in self._turns else 0

    def _serve_the_queue(self) -> None:
        today, queued = self._budget.today(), False
        for claim, decision in list(self._waiting.items()):
            if decision.cancelled():
                continue
            verdict = decide(claim.need, *self._funds(today, claim), queued=queued)
            if isinstance(verdict, Wait):
                queued |= verdict.holds_the_queue and share_of(claim.ticket) != "background"
                continue
            if isinstance(verdict, Grant):
                self._reserved[claim] = _Reservation(today, verdict.reserved_usd)
                ordinary = claim.need.likely_prompt.with_output(claim.need.shortest_answer)
                self._books.edit(today).in_flight[claim.id] = claim.line(ordinary)
            self._waiting.pop(claim).set_result(verdict)

    def _funds(self, today: date, asking: Claim) -> tuple[Funds, Funds, Funds]:
        held, ticket = self._reserved.items(), asking.ticket
        for_the_turn = sum(each.usd for claim, each in held if claim.ticket.id == ticket.id)
        share = share_of(ticket)
        for_the_share = sum(each.usd for claim, each in held if share_of(claim.ticket) == share)
        return (
            self._of_the_day(today, asking),
            Funds(ticket.cap_usd - self._spent_on(ticket.id), for_the_turn),
            Funds(self._budget.left_of(share, today), for_the_share) if share else UNLIMITED,
        )

    def _of_the_day(self, today: date, asking: Claim) -> Funds:
        """Background calls can take minutes, so a chat goes ahead on the money that they leave."""
        held = {claim: each.usd for claim, each in self._reserved.items() if each.day == today}
        slow = [claim for claim in held if share_of(claim.ticket) == "background"]
        left = self._budget.left(today)
        beside_them = left - sum(held[claim] for claim in slow)
        if asking.ticket.background or asking.need.ordinary_usd > beside_them:
            return Funds(left, sum(held.values()))
        return Funds(beside_them, sum(usd for claim, usd in held.items() if claim not in slow))

    def _charge_turn(self, ticket: Ticket, usd: float) -> None:
        _, spent = self._turns.pop(ticket.id, (None, 0))
        now = self._clock.now()
        while self._turns and self._turns[oldest := next(iter(self._turns))][0] < now:
            del self._turns[oldest]
        self._turns[ticket.id] = ticket.deadline, spent + usd
