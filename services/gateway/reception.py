"""Decides what an event is: a stranger's, a command, a button, or part of the conversation."""

from collections import deque
from collections.abc import Callable

import structlog

from services.gateway import reactions
from services.gateway.commands import BUTTONS, COMMANDS, confirmation, every_command, groups
from services.gateway.commands.command import Call, Command, Desk, Reply, say
from services.gateway.events import (
    ALLOW,
    COMMAND,
    Edited,
    Event,
    Moved,
    Pressed,
    PressedStop,
    Reacted,
    Sender,
    SentUnsupported,
    Wrote,
)
from services.gateway.halts import why_halted
from shared.bus import Delivery, NoReply
from shared.messages.base import Person
from shared.profile import Profile

log = structlog.get_logger()

_OWNERS_ALONE = "Only my owner can do that."
_IN_PRIVATE = "Ask me for that in our private chat."
_NOT_YOURS = "That question is someone else's, or no longer open."
_PAIRED = "Paired. You are my owner, and nobody else can talk to me unless you /allow them."
_NO_REPLY = (
    "A part of me isn't answering. If you asked for a change, it will be made when that part "
    "is back."
)
_FIX = "`metabot doctor` on the host says what is wrong."


class Reception:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._commands = {command.name: command for command in COMMANDS}
        self._buttons = {button.name: button for button in BUTTONS}
        self._albums_declined: deque[str] = deque(maxlen=50)
        self.on_wrote: Callable[[Sender, Wrote], None] = lambda *_: None

    async def receive(self, sender: Sender, event: Event, delivery: Delivery) -> str | None:
        """Returns why a pressed button was refused, if it was."""
        if isinstance(event, Moved):
            await groups.follow(self._desk, event)
            return None
        if isinstance(event, Wrote):
            self.on_wrote(sender, event)
        runtime = self._desk.runtime
        is_talk = isinstance(event, Wrote) and not COMMAND.fullmatch(event.said.words)
        if is_talk and sender.chat.is_private:  # the conversation's step will catch up anyway
            person = await self._desk.access.person(sender.user, sender.name)
        else:
            profile, _ = await runtime.catch_up()
            person = await self._admit(sender, event, profile)
        if person is None:
            if isinstance(event, Wrote) and sender.user and sender.chat.is_private:
                await say(delivery, sender.chat, await self._meet(sender.user, event.said.text))
            return _OWNERS_ALONE
        runtime.pulser.heard_a_person(while_asleep=runtime.standing.current.state.is_asleep)
        return await self._attend(person, sender, event, delivery)

    async def _attend(
        self, person: Person, sender: Sender, event: Event, delivery: Delivery
    ) -> str | None:
        chat, turns, runtime = sender.chat, self._desk.turns, self._desk.runtime
        match event:
            case Wrote(said) if typed := COMMAND.fullmatch(said.words):
                argument = (typed["rest"] or "").strip()
                call = Call(self._desk, person, sender, argument, delivery, said)
                reply = await self._run_typed(typed["name"].lower(), call, named=bool(typed["bot"]))
                await say(delivery, chat, reply, said.id)
            case Wrote(said, more_expected):
                await turns.hear(chat, person, said, delivery, more_expected=more_expected)
            case Edited(said):
                await turns.correct(chat, person, said, delivery)
            case PressedStop(draft):
                await turns.stop(chat, person, delivery, draft=draft)
            case Pressed(action):
                return await self._press(person, sender, action, delivery)
            case Reacted():
                await reactions.pass_on(runtime.bus, chat, event, delivery)
            case SentUnsupported(kind, album) if album not in self._albums_declined:
                await say(delivery, chat, f"I can't read {kind} yet. Please send it as text.")
                self._albums_declined.extend([album] if album else [])
        return None

    async def _admit(self, sender: Sender, event: Event, profile: Profile | None) -> Person | None:
        access = self._desk.access
        if sender.chat.is_private:
            return await access.person(sender.user, sender.name, profile)
        member = await access.member(sender.user, sender.name, profile) if sender.user else None
        if await access.serves(sender.chat.id, profile):
            return member
        typed = COMMAND.fullmatch(event.said.words) if isinstance(event, Wrote) else None
        allows = member and member.is_host and typed and typed["name"].lower() == ALLOW
        return member if allows else None

    async def _meet(self, user: int, text: str) -> str | None:
        if await self._desk.access.pair(user, text):
            log.info("paired", owner=user)
            return f"{_PAIRED} Say hello, or see /help."
        return await self._desk.access.word_for_stranger(user)

    async def _run_typed(self, name: str, call: Call, *, named: bool) -> Reply | str | None:
        command = self._commands.get(name)
        # Read afresh: a plugin may have loaded a moment ago.
        command = command or every_command(await self._desk.plugins.refresh()).get(name)
        if command is None:
            is_ours = named or call.chat.is_private  # in a group it may be another bot's
            return f"I don't know /{name}. /help lists my commands." if is_ours else None
        return self._refusal(command, call.person) or await _run(command, call)

    async def _press(
        self, person: Person, sender: Sender, action: str, delivery: Delivery
    ) -> str | None:
        verb, _, argument = action.partition(":")
        button = self._buttons.get(verb)
        if button is None:
            return "That button no longer works."
        if refusal := self._refusal(button, person):
            return refusal
        reply = await _run(button, Call(self._desk, person, sender, argument, delivery))
        if reply == confirmation.EXPIRED and not sender.chat.is_private:
            return _NOT_YOURS  # the buttons stay, for the one who was asked
        await say(delivery, sender.chat, reply)
        return None

    def _refusal(self, command: Command, person: Person) -> str | None:
        if not command.is_open_to(person):
            return _IN_PRIVATE if person.is_host else _OWNERS_ALONE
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
        return f"{_NO_REPLY} {_FIX}" if call.chat.is_private else _NO_REPLY
