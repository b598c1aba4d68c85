"""One atomic step of a conversation: its new state and the messages that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from services.gateway.set_aside import FailedTurn, keep
from services.gateway.turns.conversation import Conversation, Running
from services.gateway.turns.drafts import draft_number
from shared.bus import Transaction
from shared.logs import log_soon
from shared.messages.base import Button, Exchange, Handling, Outcome, Person
from shared.messages.chat import Outgoing
from shared.messages.evolution import TurnEnded
from shared.messages.soul import CorrectMessage, RecordExchange, StartThread
from shared.messages.turns import Obstacle, TakeTurn
from shared.standing import Standing
from shared.streams import OUTBOX, SOUL_COMMANDS, TURN_RESULTS, TURNS
from shared.tickets import Ticket, new_id, ticket_key
from shared.tiers import Tier

TURN_TIME = timedelta(minutes=15)
TURN_CAP_USD = 2.0


@dataclass(frozen=True)
class Step:
    conversation: Conversation
    transaction: Transaction
    now: datetime
    standing: Standing

    def say(self, text: str, buttons: Sequence[Button] = ()) -> None:
        message = Outgoing(chat=self.conversation.chat, text=text, buttons=tuple(buttons))
        self.transaction.publish(OUTBOX, message)

    def record(self, command: RecordExchange | CorrectMessage | StartThread) -> None:
        self.transaction.publish(SOUL_COMMANDS, command)
        self.conversation.last_record = command.id

    def ticket(self, person: Person, purpose: str, cap_usd: float) -> Ticket:
        ticket = Ticket(
            id=new_id(),
            person=person,
            chat=self.conversation.chat,
            purpose=purpose,
            cap_usd=cap_usd,
            deadline=self.now + TURN_TIME,
            follows=self.conversation.last_record,
            occasion=self.conversation.occasion,
            hearsay=self.conversation.hearsay(self.now),
            release=self.standing.release.id if self.standing.release else None,
        )
        # The expiry only tidies up after a crash; the deadline is what counts.
        self.transaction.redis.set(
            ticket_key(ticket.id), ticket.model_dump_json(), ex=2 * TURN_TIME
        )
        return ticket

    def open_turn(self, person: Person, pinned: Tier | None) -> None:
        running = self.conversation.begin(self.ticket(person, "chat", TURN_CAP_USD))
        turn = running.ticket.id
        previous = self.conversation.recent_tier(self.now)
        order = TakeTurn(
            ticket=turn,
            said=tuple(running.said),
            pinned=pinned,
            previous=previous,
            was_asked=self.conversation.was_asked,
            looks_back=self.conversation.looks_back(self.now),
        )
        self.transaction.publish(TURNS, order, turn=turn)
        log_soon("turn_opened", turn=turn, chat=running.ticket.chat.key, messages=len(running.said))

    def withdraw_turn(self) -> None:
        """Take the turn away from its worker. Its messages wait for a new one."""
        if running := self.conversation.answering:
            self.transaction.redis.delete(ticket_key(running.ticket.id))
            self.conversation.put_back()
            if draft := _left_standing(running):
                removal = Outgoing(chat=running.ticket.chat, text="", draft=draft)
                self.transaction.publish(OUTBOX, removal)

    def end_turn(
        self,
        running: Running,
        outcome: Outcome,
        reply: str = "",
        remark: str = "",
        tier: Tier | None = None,
        handling: Handling | None = None,
    ) -> None:
        """Send the turn's last word. The conversation moves on once that is delivered."""
        ticket = running.ticket
        running.ended, self.conversation.blocked = True, None
        self.transaction.redis.delete(ticket_key(ticket.id))
        if outcome != "answered":  # or the person's words would stay where /forget does not reach
            self.transaction.redis.delete(ticket.journal_key)
        handling = handling or Handling()
        exchange = Exchange(
            id=ticket.id,
            at=self.now,
            person=ticket.person,
            chat=ticket.chat,
            said=tuple(running.said),
            reply=reply,
            outcome=outcome,
            tier=tier,
            handling=handling.model_copy(update={"hearsay": ticket.hearsay or handling.hearsay}),
        )
        message = Outgoing(
            chat=ticket.chat,
            text=joined(reply, remark),
            markdown=bool(reply),
            reply_to=running.asked_in,
            draft=_left_standing(running),
            record=exchange,
        )
        self.transaction.publish(OUTBOX, message, turn=ticket.id)
        log_soon("turn_ended", turn=ticket.id, outcome=outcome)

    def report_to_guardian(self, running: Running, obstacle: Obstacle | None) -> None:
        if self.standing.on_trial and (release := running.ticket.release):
            self.transaction.publish(TURN_RESULTS, TurnEnded(release=release, obstacle=obstacle))

    def fail_turn(self, running: Running, obstacle: Obstacle, explanation: str) -> None:
        ticket, said = running.ticket, tuple(running.said)
        failed = FailedTurn(ticket=ticket.id, person=ticket.person, chat=ticket.chat, said=said)
        keep(self.transaction, failed, obstacle)
        self.report_to_guardian(running, obstacle)
        self.conversation.lingering = None  # in case a file was the cause
        outcome: Outcome = "refused" if obstacle is Obstacle.REFUSED else "failed"
        self.end_turn(running, outcome, remark=explanation)


def _left_standing(running: Running) -> int | None:
    """A group's draft is a real message, which does not go away by itself."""
    return None if running.ticket.chat.is_private else draft_number(running.ticket.id)


def joined(reply: str, remark: str) -> str:
    if not reply or not remark:
        return reply or remark
    cut_inside_code = sum(line.lstrip().startswith("```") for line in reply.splitlines()) % 2
    closing = "\n```" if cut_inside_code else ""
    return f"{reply}{closing}\n\n_{remark}_"
