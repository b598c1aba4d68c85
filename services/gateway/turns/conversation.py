"""A conversation's state and its rules. No I/O."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from shared.messages.base import Chat, Person, Said
from shared.messages.turns import Obstacle
from shared.tickets import Hearsay, Ticket
from shared.tiers import Route, Tier

MOST_WAITING = 100
MOST_WAITING_CHARACTERS = 100_000
WAIT_FOR_MORE = timedelta(seconds=1)
STILL_THE_SAME_WORK = timedelta(minutes=30)
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=30), timedelta(minutes=10)
REMIND_AFTER = timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(hours=36)


class Running(BaseModel):
    ticket: Ticket
    said: list[Said]
    ended: bool = False  # its last word is in the outbox


class Blocked(BaseModel):
    """The model cannot be had for now, so the messages wait."""

    obstacle: Obstacle
    since: datetime
    tries: int = 0
    told_at: datetime | None = None


class LastAnswer(BaseModel):
    at: datetime
    route: Route
    model: str


class Conversation(BaseModel, hide_input_in_errors=True):
    chat: Chat
    person: Person | None = None
    waiting: list[Said] = []
    overflowing: bool = False
    not_before: datetime | None = None
    running: Running | None = None
    blocked: Blocked | None = None
    told_of_halt: bool = False
    new_thread_after: int | None = None  # this many of the waiting messages came before /new
    forwarded_at: datetime | None = None
    last_record: str | None = None
    last_answer: LastAnswer | None = None

    @property
    def answering(self) -> Running | None:
        """The turn that a worker may still answer."""
        return self.running if self.running and not self.running.ended else None

    @property
    def wakes_at(self) -> datetime | None:
        """When something has to happen even if no message comes."""
        if self.running:
            return None if self.running.ended else self.running.ticket.deadline
        return self.not_before if self.waiting else None

    @property
    def occasion(self) -> str:
        return f"{self.chat.key}:{self.waiting[0].id}" if self.waiting else ""

    def is_ready(self, now: datetime) -> bool:
        return bool(self.waiting) and not self.running and now >= (self.not_before or now)

    def has_room_for(self, said: Said) -> bool:
        characters = sum(len(each.text) for each in [*self.waiting, said])
        return len(self.waiting) < MOST_WAITING and characters <= MOST_WAITING_CHARACTERS

    def hear(self, person: Person, said: Said, now: datetime, more_expected: bool) -> None:
        known = [*self.waiting, *(self.running.said if self.running else [])]
        if any(each.id == said.id for each in known):
            return
        self.person = person
        self.waiting.append(said)
        if said.forwarded:
            self.forwarded_at = now
        self.not_before = now + WAIT_FOR_MORE if more_expected else None
        # Someone who writes again after a while has to hear again why there is no answer.
        told_at = self.blocked and self.blocked.told_at
        if self.blocked and told_at and (self.chat.is_terminal or now - told_at > REMIND_AFTER):
            self.blocked.told_at = None

    def begin(self, ticket: Ticket) -> Running:
        self.running = Running(ticket=ticket, said=self.take_waiting(self.new_thread_after))
        self.not_before = None
        return self.running

    def take_waiting(self, count: int | None = None) -> list[Said]:
        taken = self.waiting[: count or None]
        self.waiting, self.overflowing = self.waiting[len(taken) :], False
        if self.new_thread_after:
            self.new_thread_after = 0
        return taken

    def put_back(self) -> None:
        if self.running:
            if self.new_thread_after is not None:
                self.new_thread_after += len(self.running.said)
            self.waiting, self.running = self.running.said + self.waiting, None

    def block(self, obstacle: Obstacle, now: datetime) -> Blocked:
        if not self.blocked or self.blocked.obstacle is not obstacle:
            self.blocked = Blocked(
                obstacle=obstacle, since=self.blocked.since if self.blocked else now
            )
        self.not_before = now + min(FIRST_RETRY * 2 ** min(self.blocked.tries, 10), LONGEST_RETRY)
        self.blocked.tries += 1
        return self.blocked

    def has_waited_too_long(self, now: datetime) -> bool:
        return self.blocked is not None and now - self.blocked.since > GIVE_UP_AFTER

    def hearsay(self, now: datetime) -> Hearsay | None:
        """A forward colours the turns that follow it too: "keep that" may come next."""
        is_fresh = self.forwarded_at and now - self.forwarded_at < STILL_THE_SAME_WORK
        return "forward" if is_fresh or any(said.forwarded for said in self.waiting) else None

    def recent_tier(self, now: datetime) -> Tier | None:
        last = self.last_answer
        return last.route.tier if last and now - last.at < STILL_THE_SAME_WORK else None


def replace_text(messages: list[Said], corrected: Said) -> Said | None:
    """Put `corrected` in its original's place, and return the original."""
    for index, said in enumerate(messages):
        if said.id == corrected.id:
            messages[index] = corrected
            return said
    return None
