"""A turn's files stay at hand for the next few turns, which may well be about them."""

from datetime import timedelta

from redis.asyncio import Redis

from services.gateway.turns.conversation import Lingering, Running
from services.gateway.turns.conversations import Conversations
from services.gateway.turns.step import Step
from shared.messages.base import Chat
from shared.messages.turns import Seen

TURNS, KEPT = 4, timedelta(minutes=30)


def note_answer(step: Step, running: Running, seen: Seen | None) -> None:
    conversation = step.conversation
    if seen and not (seen.files or seen.note):
        conversation.lingering = None
    elif seen and (own := [file for said in running.said for file in said.files]):
        # A worker's word does not make a file this chat's.
        checked = Seen(files=tuple(file for file in seen.files if file in own), note=seen.note)
        step.transaction.redis.set(_key(conversation.chat), checked.model_dump_json(), ex=KEPT)
        conversation.lingering = Lingering(until=step.now + KEPT, turns=TURNS)
    elif conversation.lingering:
        conversation.lingering.turns -= 1


async def forget(conversations: Conversations, scope: str) -> None:
    """In each of the scope's chats and topics."""
    for found in await conversations.known():
        if found.person and found.chat.scope(found.person) == scope:
            async with conversations.step(found.chat) as step:
                step.conversation.lingering = None
                step.transaction.redis.delete(_key(found.chat))


async def last_seen(redis: Redis, chat: Chat) -> Seen:
    stored = await redis.get(_key(chat))
    return Seen.model_validate_json(stored) if stored else Seen()


def _key(chat: Chat) -> str:
    """Apart from the conversation, so that the files' names expire."""
    return f"gateway:seen_files:{chat.key}"
