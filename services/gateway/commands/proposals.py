"""The model's proposals. Gateway words each one itself, and only the asked person can agree."""

import hashlib
from collections import Counter
from datetime import timedelta

from services.gateway.commands import (
    acquaintance,
    agents,
    confirmation,
    evolution,
    reminders,
    skills,
)
from services.gateway.commands.command import Call, Command, Desk, Reply
from services.gateway.commands.offers import Offer, Unfit
from shared.bus import Delivery
from shared.messages.base import Button, Chat, Person
from shared.messages.chat import Outgoing
from shared.messages.proposals import (
    Proposal,
    ProposeAgent,
    ProposeGoal,
    ProposeNameAndZone,
    ProposeRoutine,
    ProposeSkill,
)
from shared.messages.soul import Done
from shared.streams import OUTBOX
from shared.unseen import is_hidden

OFFERS: dict[type[Proposal], Offer] = {
    ProposeAgent: agents.OFFER,
    ProposeGoal: evolution.OFFER,
    ProposeNameAndZone: acquaintance.OFFER,
    ProposeRoutine: reminders.OFFER,
    ProposeSkill: skills.OFFER,
}

_AGREE, _DECLINE = "agree", "decline"
_OPEN_FOR = timedelta(days=2)
_MOST_IN_A_TURN, _TURNS_COUNTED = 5, 1000


class Proposals:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._runtime = desk, desk.runtime
        self._made: Counter[str] = Counter()

    async def on_proposal(self, proposal: Proposal, _: Delivery) -> Done:
        offer, ticket = OFFERS[type(proposal)], await self._runtime.tickets.get(proposal.ticket)
        if not ticket or ticket.background or (offer.owner_only and not ticket.is_owners_own):
            return Done(refusal="That cannot be proposed in this chat.")
        if self._made[ticket.id] >= _MOST_IN_A_TURN:
            return Done(refusal="That is enough proposals for one turn.")
        if any(is_hidden(each) for _, part in proposal if isinstance(part, str) for each in part):
            return Done(refusal="It has invisible characters, which the person could not check.")
        try:
            question = await offer.describe(proposal, ticket, self._desk)
        except Unfit as why:
            return Done(refusal=str(why))
        # The token follows from the content, so nothing else can take its place behind a button.
        bare = proposal.model_copy(update={"ticket": ""})
        stored = f"{type(proposal).__name__} {bare.model_dump_json()}"
        token = hashlib.sha256(stored.encode()).hexdigest()[:32]
        bus, key = self._runtime.bus, _key(ticket.person, ticket.chat, token)
        if await bus.redis.get(key) is None:
            yes = Button(label=offer.label, action=f"{_AGREE}:{token}")
            buttons = yes, Button(label="No", action=f"{_DECLINE}:{token}")
            message = Outgoing(
                chat=ticket.chat, aside=True, **vars(question) | {"buttons": buttons}
            )
            async with bus.transaction() as transaction:
                transaction.redis.set(key, stored, ex=_OPEN_FOR)
                transaction.publish(OUTBOX, message)
            self._count(ticket.id)
        return Done()

    def _count(self, ticket: str) -> None:
        self._made[ticket] += 1
        if len(self._made) > _TURNS_COUNTED:
            del self._made[next(iter(self._made))]


async def agree(call: Call) -> Reply | str:
    stored = await call.desk.runtime.bus.redis.get(_key(call.person, call.chat, call.argument))
    name, _, body = stored.partition(b" ") if isinstance(stored, bytes) else (b"", b"", b"")
    kind = next((kind for kind in OFFERS if kind.__name__.encode() == name), None)
    if not kind:
        return confirmation.EXPIRED
    reply = await OFFERS[kind].carry_out(kind.model_validate_json(body), call)
    await decline(call)
    return reply


async def decline(call: Call) -> str:
    """An empty key stays, so that a turn that is run again does not ask again."""
    key = _key(call.person, call.chat, call.argument)
    was = await call.desk.runtime.bus.redis.set(key, "", xx=True, keepttl=True, get=True)
    return "Left as it is." if was else confirmation.EXPIRED


def _key(person: Person, chat: Chat, token: str) -> str:
    return f"gateway:proposal:{person.id}:{chat.id}:{token}"


BUTTONS = (Command(_AGREE, agree, owner_only=False), Command(_DECLINE, decline, owner_only=False))
