"""What people can do to their conversation."""

from services.gateway.turns.conversation import Conversation, replace_text
from services.gateway.turns.conversations import Conversations
from services.gateway.turns.drafts import Drafts, draft_number
from services.gateway.turns.errands import Errands
from shared.bus import Delivery
from shared.messages.base import Chat, Person, Said
from shared.messages.soul import CorrectMessage
from shared.tickets import new_id

_TOO_MUCH = (
    "That is more than I can hold at once, so I left out that message and will leave out others "
    "until I have caught up. Please send them again then."
)


class Turns:
    def __init__(self, conversations: Conversations, drafts: Drafts, errands: Errands) -> None:
        self.conversations, self._drafts, self._errands = conversations, drafts, errands

    async def hear(
        self,
        chat: Chat,
        person: Person,
        said: Said,
        delivery: Delivery,
        *,
        more_expected: bool = False,
    ) -> None:
        async with self.conversations.step(chat, delivery) as step:
            conversation = step.conversation
            if conversation.has_room_for(said):
                conversation.hear(person, said, step.now, more_expected)
            elif not conversation.overflowing:
                conversation.overflowing = bool(conversation.waiting)
                step.say(_TOO_MUCH)

    async def correct(self, chat: Chat, person: Person, said: Said, delivery: Delivery) -> None:
        """An answer still being written starts again; one already given stands."""
        async with self.conversations.step(chat, delivery) as step:
            running = step.conversation.running
            if running and (original := replace_text(running.said, said)):
                if original != said:
                    step.withdraw_turn()
            elif not replace_text(step.conversation.waiting, said):
                step.record(CorrectMessage(id=new_id(), person=person, chat=chat, said=said))

    async def stop(
        self, chat: Chat, person: Person, delivery: Delivery, *, draft: int | None = None
    ) -> None:
        """People stop their own answers, and a group's host everyone's.

        `draft` names the answer whose stop button was pressed, which may be over by now.
        """
        async with self.conversations.step(chat, delivery) as step:
            conversation = step.conversation
            whose = conversation.next_speaker if person.is_host else person
            only_waiting = (
                whose and conversation.waiting_from(whose.id) and not conversation.running
            )
            if draft is None and whose and only_waiting:
                conversation.begin(step.ticket(whose, "chat", cap_usd=0))
            running = conversation.answering
            if running and not person.is_host and running.ticket.person.id != person.id:
                running = None
            if running and draft in (None, draft_number(running.ticket.id)):
                if draft is None:  # the command stops what is queued too; it stays in the thread
                    theirs = conversation.waiting_from(running.ticket.person.id)
                    running.said += conversation.take(theirs)
                step.end_turn(running, "stopped", self._drafts.text(running.ticket.id), "Stopped.")
            dropped = []
            if draft is None and not chat.is_private:
                queued = conversation.waiting_from(person.id)
                dropped = conversation.take(conversation.waiting if person.is_host else queued)
            if draft is None and not running:
                if dropped:
                    step.say("Stopped.")
                elif await self._errands.stop(chat, person, step.transaction):
                    step.say("Stopped the routine for this time.")
                else:
                    step.say(f"Nothing{'' if chat.is_private else ' of yours'} is running.")

    async def start_thread(self, chat: Chat, person: Person, delivery: Delivery) -> None:
        async with self.conversations.step(chat, delivery) as step:
            step.conversation.person = person
            step.conversation.new_thread_after = len(step.conversation.waiting)
            step.say("A fresh thread.")

    async def retry_blocked(self) -> None:
        for found in await self.conversations.busy():
            if found.blocked:
                async with self.conversations.step(found.chat) as step:
                    step.conversation.not_before = None
                    if step.conversation.blocked:  # if it fails again, that is news
                        step.conversation.blocked.told_at = None

    async def dismiss(self, person: str) -> None:
        """Drop whatever someone who lost their access has running or waiting."""
        for found in await self.conversations.busy():
            if found.waiting_from(person) or _is_running_for(found, person):
                async with self.conversations.step(found.chat) as step:
                    if _is_running_for(step.conversation, person):
                        step.withdraw_turn()
                    step.conversation.take(step.conversation.waiting_from(person))
                    step.conversation.blocked = None

    async def dismiss_group(self, group: int) -> None:
        for found in await self.conversations.busy():
            if found.chat.id == group:
                async with self.conversations.step(found.chat) as step:
                    step.withdraw_turn()
                    step.conversation.take(step.conversation.waiting)
                    step.conversation.blocked = None


def _is_running_for(conversation: Conversation, person: str) -> bool:
    return bool(conversation.running and conversation.running.ticket.person.id == person)
