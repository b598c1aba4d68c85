"""A conversation's state and its rules. No I/O."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from shared.messages.base import Chat, Exchange, Hearsay, Person, Said
from shared.messages.turns import Obstacle
from shared.tickets import Ticket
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

    @property
    def asked_in(self) -> int | None:
        """The message that its answer replies to, which only a group needs."""
        in_group = not self.ticket.chat.is_private and not self.ticket.background
        return self.said[0].id if in_group and self.said else None


class Blocked(BaseModel):
    """The model cannot be had for now, so the messages wait."""

    obstacle: Obstacle
    since: datetime
    tries: int = 0
    told_at: datetime | None = None


class Lingering(BaseModel):
    """For how long the files of an earlier turn are still shown to the model."""

    until: datetime
    turns: int


class LastAnswer(BaseModel):
    at: datetime
    route: Route
    model: str


class Conversation(BaseModel, hide_input_in_errors=True):
    chat: Chat
    person: Person | None = None  # who spoke last
    waiting: list[Said] = []
    speakers: dict[int, Person] = {}  # of the waiting messages, in a group
    overflowing: bool = False
    not_before: datetime | None = None
    running: Running | None = None
    blocked: Blocked | None = None
    told_of_halt: bool = False
    new_thread_after: int | None = None  # this many of the waiting messages came before /new
    forwarded_at: datetime | None = None
    lingering: Lingering | None = None
    last_record: str | None = None
    last_answer: LastAnswer | None = None
    was_asked: bool = False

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

    @property
    def next_speaker(self) -> Person | None:
        return self.speaker_of(self.waiting[0]) if self.waiting else self.person

    def speaker_of(self, said: Said) -> Person | None:
        return self.speakers.get(said.id, self.person)

    def waiting_from(self, person: str) -> list[Said]:
        return [s for s in self.waiting if (who := self.speaker_of(s)) and who.id == person]

    def is_ready(self, now: datetime) -> bool:
        return bool(self.waiting) and not self.running and now >= (self.not_before or now)

    def has_room_for(self, *more: Said) -> bool:
        together = [*self.waiting, *more]
        characters = sum(len(each.text) for each in together)
        return len(together) <= MOST_WAITING and characters <= MOST_WAITING_CHARACTERS

    def hear(self, person: Person, said: Said, now: datetime, more_expected: bool) -> None:
        known = [*self.waiting, *(self.running.said if self.running else [])]
        if any(each.id == said.id for each in known):
            return
        self.person = person
        self.waiting.append(said)
        self._note_speaker(person, [said])
        if said.forwarded:
            self.forwarded_at = now
        if more_expected:
            self.not_before = now + WAIT_FOR_MORE
        elif self.waiting[0] in self.waiting_from(person.id):  # nobody cuts another's album short
            self.not_before = None
        # Someone who writes again after a while has to hear again why there is no answer.
        told_at = self.blocked and self.blocked.told_at
        if self.blocked and told_at and (self.chat.is_terminal or now - told_at > REMIND_AFTER):
            self.blocked.told_at = None

    def begin(self, ticket: Ticket) -> Running:
        """A turn is one person's, so that nobody speaks on another's ticket."""
        this_thread = self.waiting[: self.new_thread_after or None]
        theirs = [said for said in self.waiting_from(ticket.person.id) if said in this_thread]
        self.running = Running(ticket=ticket, said=self.take(theirs))
        self.not_before = None
        if _bring_files(self.running.said):
            self.lingering = None
        return self.running

    def take(self, taken: list[Said]) -> list[Said]:
        """Out of the waiting messages."""
        ids = {said.id for said in taken}
        if before_new := self.new_thread_after:
            self.new_thread_after = sum(said.id not in ids for said in self.waiting[:before_new])
        self.waiting = [said for said in self.waiting if said.id not in ids]
        self.speakers = {said: who for said, who in self.speakers.items() if said not in ids}
        self.overflowing = False
        return taken

    def put_back(self) -> None:
        if self.running:
            if self.new_thread_after is not None:
                self.new_thread_after += len(self.running.said)
            self._note_speaker(self.running.ticket.person, self.running.said)
            self.waiting, self.running = self.running.said + self.waiting, None

    def _note_speaker(self, person: Person, messages: list[Said]) -> None:
        if not self.chat.is_private:
            self.speakers |= {said.id: person for said in messages}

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
        if is_fresh or any(said.forwarded for said in self.waiting):
            return "forward"
        holds_file = any(file.kind != "voice" for said in self.waiting for file in said.files)
        return "file" if holds_file or self.looks_back(now) else None

    def looks_back(self, now: datetime) -> bool:
        return bool(self.lingering and self.lingering.turns > 0 and now < self.lingering.until)

    def note_question(self, delivered: Exchange) -> None:
        """What the bot says unprompted counts as one, however late the person replies."""
        if delivered.tier:
            ending = delivered.reply.rstrip().rpartition("\n")[2]
            asks = not delivered.said or any(mark in ending for mark in "?？؟")
            self.was_asked = asks and delivered.tier is not Tier.LIGHT

    def recent_tier(self, now: datetime) -> Tier | None:
        last = self.last_answer
        return last.route.tier if last and now - last.at < STILL_THE_SAME_WORK else None


def _bring_files(messages: list[Said]) -> bool:
    return any(not file.is_recording for said in messages for file in said.files)


def replace_text(messages: list[Said], corrected: Said) -> Said | None:
    """Put `corrected` in its original's place, and return the original."""
    for index, said in enumerate(messages):
        if said.id == corrected.id:
            messages[index] = corrected
            return said
    return None
