"""What people can do to their conversation."""

from services.gateway.turns.conversation import replace_text
from services.gateway.turns.conversations import Conversations
from services.gateway.turns.drafts import Drafts, draft_number
from shared.bus import Delivery
from shared.messages.base import Chat, Person, Said
from shared.messages.soul import CorrectMessage
from shared.tickets import new_id

_TOO_MUCH = (
    "That is more than I can hold at once, so I left out that message and will leave out others "
    "until I have caught up. Please send them again then."
)


class Turns:
    def __init__(self, conversations: Conversations, drafts: Drafts) -> None:
        self.conversations, self._drafts = conversations, drafts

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

    async def stop(self, chat: Chat, delivery: Delivery, *, draft: int | None = None) -> None:
        """`draft` names the answer whose stop button was pressed, which may be over by now."""
        async with self.conversations.step(chat, delivery) as step:
            conversation = step.conversation
            only_waiting = conversation.waiting and not conversation.running
            if draft is None and only_waiting and conversation.person:
                conversation.begin(step.ticket(conversation.person, "chat", cap_usd=0))
            running = conversation.answering
            if running and draft in (None, draft_number(running.ticket.id)):
                if draft is None:  # the command stops what is queued too; it stays in the thread
                    running.said += conversation.take_waiting()
                step.end_turn(running, "stopped", self._drafts.text(running.ticket.id), "Stopped.")
            elif draft is None:
                step.say("Nothing is running.")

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
            if found.person and found.person.id == person:
                async with self.conversations.step(found.chat) as step:
                    step.withdraw_turn()
                    step.conversation.take_waiting()
                    step.conversation.blocked = None
