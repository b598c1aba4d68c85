"""Shows what was set aside, without its words, and retries or discards it."""

import re
from collections.abc import Iterable

from services.gateway.commands import confirmation
from services.gateway.commands.command import Call, Command, Reply
from services.gateway.set_aside import Content, FailedTurn, chat_of, content_of, holds, person_of
from shared.bus import Transaction
from shared.dead_letters import TRUSTED, Letter, read_letters
from shared.messages.base import Button, Value
from shared.messages.chat import Outgoing, TelegramUpdate
from shared.messages.turns import Obstacle
from shared.streams import (
    COGNITION,
    GATEWAY,
    OUTBOX,
    SERVERS,
    SOUL_COMMANDS,
    SOULSTORE,
    STREAMS,
    UPDATES,
    Service,
    dead_letters,
)
from shared.tasks import KeyedLocks
from shared.tickets import new_id
from shared.timing import spoken

_LIST, _RETRY, _DISCARD, _CLEAR = "deadletters", "retry_letter", "drop_letter", "drop_letters"
_PAGE = 5
_ID = "[0-9]{1,15}-[0-9]{1,9}"
_NAME = re.compile(rf"({'|'.join(TRUSTED)}):({_ID})")
_GONE = "That one is no longer there."
_KINDS = {
    "TelegramUpdate": "Something sent in Telegram that I could not handle",
    "FailedTurn": "A turn that got no answer",
    "Outgoing": "A message that I could not deliver",
    "RecordExchange": "An exchange that I could not write to my soul",
    "CorrectMessage": "An edit that I could not write to my soul",
}
_REASONS: dict[str, str] = {
    "malformed": "it could not be read",
    "crashes": "the service kept dying over it",
    Obstacle.NO_KEY: "I had no model",
    Obstacle.BUDGET: "the budget was spent",
    Obstacle.SHARE: "the guests' budget was spent",
    Obstacle.BAD_KEY: "the model's server refused my key",
    Obstacle.NO_CREDIT: "the account had no credit",
    Obstacle.NO_MODEL: "the model was retired or unknown",
    Obstacle.UNAVAILABLE: "the model was out of reach",
    Obstacle.TURN_CAP: "it cost more than one answer may",
    Obstacle.TOO_LONG: "it was too long for the model",
    Obstacle.REFUSED: "the model declined",
    Obstacle.REJECTED: "the model's server rejected the request",
    Obstacle.BROKE_OFF: "the model's answer kept breaking off",
    Obstacle.EMPTY: "the model said nothing",
    Obstacle.BROKEN: "a worker broke over it",
    Obstacle.DEADLINE: "no answer came in time",
}
_settling = KeyedLocks()  # the owner may press in two chats at once


class _Everything(Value):
    pass


async def show(call: Call) -> Reply | str:
    """A button's argument is the id of the first letter to show."""
    bus = call.desk.runtime.bus
    newest = call.argument if re.fullmatch(_ID, call.argument) else "+"
    found = [await read_letters(bus.redis, each, newest, most=_PAGE + 1) for each in TRUSTED]
    letters = sorted((x for each in found for x in each), key=lambda x: x.order, reverse=True)
    counts = dict(zip(SERVERS, await bus.lengths(map(dead_letters, SERVERS)), strict=True))
    if not any(counts.values()):
        return "Nothing is set aside."
    lines, buttons = [f"Set aside: {sum(counts.values()):,}, newest first."], []
    for number, letter in enumerate(letters[:_PAGE], 1):
        obstacle = await _obstacle(call, content_of(letter))
        lines.append(f"{number}. {await _describe(call, letter)} {obstacle or ''}".rstrip())
        if not obstacle:
            buttons.append(Button(label=f"Retry {number}", action=f"{_RETRY}:{_name(letter)}"))
        buttons.append(Button(label=f"Discard {number}", action=f"{_DISCARD}:{_name(letter)}"))
    if counts[COGNITION]:
        lines.append(
            f"Set aside by the workers: {counts[COGNITION]:,}. I neither read nor retry those, "
            "since evolved code can write them. A turn that failed there has an entry of its own."
        )
    if older := letters[_PAGE:]:
        buttons.append(Button(label="Older", action=f"{_LIST}:{older[0].id}"))
    return Reply("\n\n".join(lines), (*buttons, Button(label="Discard all", action=f"{_CLEAR}:")))


async def retry(call: Call) -> Reply | str | None:
    async with _settling.hold(call.argument):
        if not (letter := await _find(call)):
            return _GONE
        content = content_of(letter)
        if (obstacle := await _obstacle(call, content)) or not content:
            return obstacle
        if isinstance(content, FailedTurn):
            return await _ask_again(call, letter, content)
        async with call.delivery.transaction() as transaction:
            _take_out(call, letter, transaction)
            if isinstance(content, Outgoing):
                transaction.publish(OUTBOX, _afresh(content))
            else:
                stream = UPDATES if isinstance(content, TelegramUpdate) else SOUL_COMMANDS
                transaction.publish(stream, content)
    return None


async def discard(call: Call) -> Reply | str:
    if not _NAME.fullmatch(call.argument) or not await erase(call, [call.argument]):
        return _GONE
    rest = await show(call)
    rest = Reply(rest) if isinstance(rest, str) else rest
    return Reply(f"Discarded. {rest.text}", rest.buttons)


async def discard_all(call: Call) -> Reply | str:
    if not call.argument:
        question = "Discard everything that is set aside, for good?"
        return await confirmation.ask(call, question, "Yes, discard", _CLEAR, _Everything())
    if not await confirmation.confirmed(call, _Everything):
        return confirmation.EXPIRED
    for service in SERVERS:
        await call.desk.runtime.bus.redis.delete(dead_letters(service))
    return "Discarded."


async def to_forget(call: Call, words: str | None) -> tuple[str, ...]:
    """The names of this scope's letters that hold the words. The soul may never have had them."""
    names = []
    for service in (GATEWAY, SOULSTORE):
        for letter in await read_letters(call.desk.runtime.bus.redis, service):
            if content := content_of(letter):
                chat, person = chat_of(content), person_of(content)
                is_theirs = chat.id == call.chat.id or (
                    person and chat.scope(person) == call.chat.scope(call.person)
                )
                if is_theirs and (words is None or holds(content, words)):
                    names.append(_name(letter))
    return tuple(names)


async def erase(call: Call, names: Iterable[str]) -> int:
    pipeline = call.desk.runtime.bus.redis.pipeline()
    for service, _, entry in (name.partition(":") for name in names):
        pipeline.xdel(dead_letters(service), entry)
    return sum(await pipeline.execute())


def _name(letter: Letter) -> str:
    return f"{letter.service}:{letter.id}"


async def _find(call: Call) -> Letter | None:
    if not (name := _NAME.fullmatch(call.argument)):
        return None
    found = await read_letters(call.desk.runtime.bus.redis, Service(name[1]), name[2], name[2])
    return found[0] if found else None


async def _describe(call: Call, letter: Letter) -> str:
    profile, content = await call.desk.access.profile(), content_of(letter)
    settings, whose = call.desk.runtime.settings, ""
    if content:
        chat, what = chat_of(content), _KINDS[letter.kind]
        if not chat.is_private:
            whose = f", in group {chat.id}"
        elif chat.is_terminal or chat.id == profile.owner(settings):
            whose = ", in your chat"
        else:
            whose = f", in the chat with {chat.id}"
    else:  # not by its kind, which is whatever its sender wrote
        sender = next((each.producer for each in STREAMS if each.name == letter.stream), "someone")
        what = f"A message from {sender} to {letter.service}, on {letter.stream}"
    why = _REASONS.get(letter.reason, f"an error ({letter.reason[:100]})")
    return f"{spoken(letter.at, profile.zone(settings))}{whose}\n{what}. Why: {why}."


async def _obstacle(call: Call, content: Content | None) -> str | None:
    """Why it cannot be retried."""
    if not content:
        return "It cannot be retried."
    if isinstance(content, Outgoing) and content.attachment:
        return "It cannot be retried: its file is gone."
    access, chat, person = call.desk.access, chat_of(content), person_of(content)
    if chat.is_private:  # an account that was the owner's may be a guest's by now
        there = await access.person(chat.id or None)
        is_welcome = there and (not person or person.id == there.id)
    else:
        is_welcome = await (access.is_welcome(person, chat) if person else access.serves(chat.id))
    return None if is_welcome else "It cannot be retried: they no longer have access."


async def _ask_again(call: Call, letter: Letter, turn: FailedTurn) -> str | None:
    async with call.desk.turns.conversations.step(turn.chat) as step:
        if not step.conversation.has_room_for(*turn.said):
            return "Too much is waiting in that chat. Try again later."
        _take_out(call, letter, step.transaction)
        for said in turn.said:
            step.conversation.hear(turn.person, said, step.now, more_expected=False)
    return None


def _take_out(call: Call, letter: Letter, transaction: Transaction) -> None:
    """In the transaction of its retry, so that there is only one."""
    transaction.redis.xdel(dead_letters(letter.service), letter.id)
    text = "Trying it again. If it fails, it comes back to /deadletters."
    transaction.publish(OUTBOX, Outgoing(chat=call.chat, text=text))


def _afresh(message: Outgoing) -> Outgoing:
    """The soul already has the first try under its id, as undelivered."""
    record = message.record and message.record.model_copy(update={"id": new_id()})
    return message.model_copy(update={"record": record, "not_after": None})


COMMANDS = (Command(_LIST, show, "Show what was set aside, and retry it"),)
BUTTONS = (
    Command(_LIST, show),
    Command(_RETRY, retry),
    Command(_DISCARD, discard),
    Command(_CLEAR, discard_all),
)
