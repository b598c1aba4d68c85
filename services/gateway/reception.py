"""Decides what an event is: a stranger's, a command, a button, or part of the conversation."""

import re
from collections import deque

import structlog

from services.gateway.commands import BUTTONS, COMMANDS, every_command
from services.gateway.commands.command import Call, Command, Desk, Reply
from services.gateway.events import (
    Edited,
    Event,
    Pressed,
    PressedStop,
    Sender,
    SentUnsupported,
    Wrote,
)
from services.gateway.halts import why_halted
from shared.bus import Delivery, NoReply
from shared.messages.base import Chat, Person
from shared.messages.chat import Outgoing
from shared.streams import OUTBOX

log = structlog.get_logger()

_COMMAND = re.compile(r"/([A-Za-z0-9_]{1,32})(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
_OWNERS_ALONE = "Only my owner can do that."
_PAIRED = "Paired. You are my owner, and nobody else can talk to me unless you /allow them."
_NO_REPLY = (
    "A part of me isn't answering. If you asked for a change, it will be made when that part "
    "is back. `metabot doctor` on the host says what is wrong."
)


class Reception:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._commands = {command.name: command for command in COMMANDS}
        self._buttons = {button.name: button for button in BUTTONS}
        self._albums_declined: deque[str] = deque(maxlen=50)

    async def receive(self, sender: Sender, event: Event, delivery: Delivery) -> str | None:
        """Returns why a pressed button was refused, if it was."""
        person = await self._desk.access.person(sender.user, sender.name)
        if person is None:
            if isinstance(event, Wrote) and sender.user:
                await _say(delivery, sender.chat, await self._meet(sender.user, event.said.text))
            return _OWNERS_ALONE
        chat, turns, runtime = sender.chat, self._desk.turns, self._desk.runtime
        standing = await runtime.standing.refresh()
        runtime.pulser.heard_a_person(while_asleep=standing.state.is_asleep)
        match event:
            case Wrote(said) if typed := _COMMAND.fullmatch(said.text):
                call = Call(self._desk, person, chat, (typed[2] or "").strip(), delivery, said)
                await self._run_typed(typed[1].lower(), call)
            case Wrote(said, more_expected):
                await turns.hear(chat, person, said, delivery, more_expected=more_expected)
            case Edited(said):
                await turns.correct(chat, person, said, delivery)
            case PressedStop(draft):
                await turns.stop(chat, delivery, draft=draft)
            case Pressed(action):
                return await self._press(person, chat, action, delivery)
            case SentUnsupported(kind, album) if album not in self._albums_declined:
                await _say(delivery, chat, f"I can't read {kind} yet. Please send it as text.")
                self._albums_declined.extend([album] if album else [])
        return None

    async def _meet(self, user: int, text: str) -> str | None:
        if await self._desk.access.pair(user, text):
            log.info("paired", owner=user)
            return f"{_PAIRED} Say hello, or see /help."
        return await self._desk.access.word_for_stranger(user)

    async def _run_typed(self, name: str, call: Call) -> None:
        command = self._commands.get(name)
        # Read afresh: a plugin may have loaded a moment ago.
        command = command or every_command(await self._desk.plugins.refresh()).get(name)
        if command is None:
            await _say(call.delivery, call.chat, f"I don't know /{name}. /help lists my commands.")
        elif not command.is_open_to(call.person):
            await _say(call.delivery, call.chat, _OWNERS_ALONE)
        else:
            await _say(
                call.delivery,
                call.chat,
                self._halt(command, call.person) or await _run(command, call),
            )

    async def _press(
        self, person: Person, chat: Chat, action: str, delivery: Delivery
    ) -> str | None:
        verb, _, argument = action.partition(":")
        button = self._buttons.get(verb)
        if button is None:
            return "That button no longer works."
        if not button.is_open_to(person):
            return _OWNERS_ALONE
        if refusal := self._halt(button, person):
            return refusal
        await _say(
            delivery, chat, await _run(button, Call(self._desk, person, chat, argument, delivery))
        )
        return None

    def _halt(self, command: Command, person: Person) -> str | None:
        standing = self._desk.runtime.standing.current
        return (
            why_halted(standing, person)
            if standing.is_halted and not command.even_when_halted
            else None
        )


async def _run(command: Command, call: Call) -> Reply | str | None:
    log.info("command", name=command.name, person=call.person.id)
    try:
        return await command.run(call)
    except NoReply:
        return _NO_REPLY


async def _say(delivery: Delivery, chat: Chat, reply: Reply | str | None) -> None:
    if reply:
        parts = vars(Reply(reply) if isinstance(reply, str) else reply)
        async with delivery.transaction() as transaction:
            transaction.publish(OUTBOX, Outgoing(chat=chat, **parts))
