"""Questions that a person answers with a button."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import TypeVar

from services.gateway.commands.command import Call, Reply, say
from shared.messages.base import Button, Value
from shared.messages.chat import Outgoing
from shared.streams import OUTBOX
from shared.tickets import new_id

V = TypeVar("V", bound=Value)

CANCEL = "cancel"
EXPIRED = "That question is no longer open. Nothing was changed."
_OPEN_FOR = timedelta(hours=1)


async def ask(call: Call, question: str, label: str, verb: str, about: Value) -> Reply:
    """The button runs `verb`, which gets `about` back from `confirmed`."""
    token = new_id()
    await _open(call, token, about)
    return Reply(question, _buttons(label, verb, token))


async def ask_first(
    call: Call, question: str, label: str, verb: str, work_out: Callable[[], Awaitable[V | None]]
) -> bool:
    """Like `ask`, but what it is about is worked out while the person reads.

    A press waits for that in the chat's lane. Returns whether the question could be opened.
    """
    token = new_id()
    reply = Reply(question, _buttons(label, verb, token))
    await say(call.delivery, call.chat, reply, call.said.id if call.said else None)
    if about := await work_out():
        await _open(call, token, about)
    return about is not None


async def confirmed(call: Call, kind: type[V]) -> V | None:
    """None unless this person was asked here, and has not answered yet."""
    about = await still_open(call, kind)
    await cancel(call)
    return about


async def still_open(call: Call, kind: type[V]) -> V | None:
    """For long work, which a restart should take up again. `conclude` it afterwards."""
    stored = await call.desk.runtime.bus.redis.get(_key(call, call.argument))
    return kind.model_validate_json(stored) if stored else None


async def tell_once(call: Call, text: str, about_now: Value) -> None:
    """Say something about the work, and note with the question that it was said."""
    async with call.desk.runtime.bus.transaction() as transaction:
        transaction.publish(OUTBOX, Outgoing(chat=call.chat, text=text))
        transaction.redis.set(_key(call, call.argument), about_now.model_dump_json(), ex=_OPEN_FOR)


async def conclude(call: Call, text: str) -> None:
    """The question closes with the reply, so that no restart finds one without the other."""
    async with call.delivery.transaction() as transaction:
        transaction.publish(OUTBOX, Outgoing(chat=call.chat, text=text))
        transaction.redis.delete(_key(call, call.argument))


async def cancel(call: Call) -> str:
    was_open = await call.desk.runtime.bus.redis.delete(_key(call, call.argument))
    return "Cancelled." if was_open else EXPIRED


async def _open(call: Call, token: str, about: Value) -> None:
    await call.desk.runtime.bus.redis.set(_key(call, token), about.model_dump_json(), ex=_OPEN_FOR)


def _buttons(label: str, verb: str, token: str) -> tuple[Button, Button]:
    yes = Button(label=label, action=f"{verb}:{token}")
    return yes, Button(label="Cancel", action=f"{CANCEL}:{token}")


def _key(call: Call, token: str) -> str:
    return f"gateway:question:{call.person.id}:{call.chat.id}:{token}"
