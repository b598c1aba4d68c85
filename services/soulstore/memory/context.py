"""What a turn is told. Whose memories those are is the ticket's say."""

from services.soulstore.companionship import knowledge
from services.soulstore.memory import facts
from services.soulstore.reflection import layers
from services.soulstore.skills import reading
from services.soulstore.soul import Soul
from shared.messages.agents import AGENT
from shared.messages.memory import Recall, Recalled
from shared.messages.soul import RECALL_CHARACTERS, Character, Context, Relationship
from shared.settings import Settings
from shared.tickets import Ticket


def for_turn(soul: Soul, ticket: Ticket, text: str, settings: Settings) -> Context:
    if ticket.purpose.startswith(AGENT):  # it may read the web, or write for the public
        return Context(character=Character(), skills=reading.layer(soul, ticket))
    scope, chat, now = ticket.scope, ticket.chat.key, soul.local_time(settings)
    # The narrative and growth draw on the owner's private chats.
    is_owners = ticket.is_owners_own
    at_hand = facts.newest(soul, scope)
    in_thread = soul.index.thread(scope, chat, now)
    thread = tuple(in_thread.values())
    found = soul.index.recall(scope, text, now, RECALL_CHARACTERS, beside_thread=in_thread)
    shown = {side for turn in thread for side in (turn.said, turn.reply)}  # also if said before
    return Context(
        character=soul.character(),
        relationship=Relationship(since=soul.index.known_since(scope), facts=at_hand),
        events=layers.narrative(soul) if is_owners else (),
        growth=layers.growth(soul) if is_owners else "",
        skills=reading.layer(soul, ticket),
        thread=thread,
        recalled=tuple(each for each in found if each.text not in shown),
        recalled_facts=facts.unasked(soul, scope, text, at_hand, in_thread.keys()),
        findings=knowledge.unasked(soul, text) if is_owners else (),
    )


def recall(soul: Soul, ticket: Ticket, question: Recall, settings: Settings) -> Recalled:
    scope, words, now = ticket.scope, question.words, soul.local_time(settings)
    return Recalled(
        passages=soul.index.recall(
            scope, words, now, RECALL_CHARACTERS, since=question.since, until=question.until
        ),
        facts=facts.relevant(soul, scope, words, superseded_too=True),
        findings=knowledge.sought(soul, question, now) if ticket.is_owners_own else (),
    )
