"""What the bot says to its owner of its own accord. It never cuts into a turn."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

from services.gateway.access import Access
from services.gateway.events import COMMAND, Sender, Wrote
from services.gateway.turns.conversations import Conversations
from shared.bus import REDIS_AWAY, Delivery, NoReply, TryLater
from shared.messages.base import OWNER, TERMINAL, Chat, Exchange, Person
from shared.messages.chat import Outgoing
from shared.messages.companionship import (
    INTRODUCTION,
    MayIntroduce,
    Overture,
    Translate,
    Translation,
)
from shared.messages.duties import Report
from shared.messages.soul import Done
from shared.profile import read_character
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.streams import OUTBOX, SOUL_COMMANDS, TURNS
from shared.tickets import ticket_key
from shared.tiers import Tier

_HOW_TO_SET = prompt(__file__, "introduced")
_REMEMBERED = timedelta(days=7)
_TRANSLATION_USD, _TRANSLATION_SECONDS = 0.02, 15
_SAMPLE_CHARACTERS, _LONGEST_TRANSLATION = 200, 1500
_WHAT_I_AM = (
    "I am your companion: I remember what you tell me, think it over at night, and now and then "
    "write first. /help lists my commands."
)
_ASK_NAME = "What would you like to call me?"
_ASK_ZONE = "Which city or time zone are you in? I need it to keep quiet while you sleep."


class SpeakingFirst:
    def __init__(self, runtime: Runtime, access: Access, conversations: Conversations) -> None:
        self._runtime, self._access, self._conversations = runtime, access, conversations
        self._woke, self._may_be_new = runtime.clock.now(), runtime.settings.inner_life == "on"
        self._reached: asyncio.Queue[Chat] = asyncio.Queue()
        self._app_language = self._owners_words = ""
        if not runtime.settings.telegram_bot_token:
            self.on_delivered(TERMINAL)

    async def on_overture(self, overture: Overture, _: Delivery) -> None:
        if (await self._access.profile()).reaches_out:
            chat = await self._access.owners_chat()
            await self._say(chat, overture.id, overture.text, not_after=overture.not_after)

    def on_wrote(self, sender: Sender, wrote: Wrote) -> None:
        """Before there is an owner, a message shows its language but may be the pairing code."""
        owner, words = self._access.last_known_owner, wrote.said.words
        if self._may_be_new and sender.chat.is_private and owner in (None, sender.user):
            self._app_language = sender.language
            if owner and not COMMAND.fullmatch(words):
                self._owners_words = words[:_SAMPLE_CHARACTERS]

    def on_delivered(self, chat: Chat) -> None:
        """Telegram lets no bot write first, so a delivery is the sign that a chat is open."""
        if self._may_be_new and chat.is_private:
            self._reached.put_nowait(chat)

    async def watch(self) -> None:
        while True:
            chat = await self._reached.get()
            while self._may_be_new:
                with suppress(NoReply, TryLater, *REDIS_AWAY):
                    await self._introduce(chat)
                    break
                await asyncio.sleep(self._runtime.bus.patience.longest_pause)

    async def _introduce(self, chat: Chat) -> None:
        if not chat.is_terminal and chat.id != await self._access.owner():
            return
        question = MayIntroduce(woke=self._woke)
        if (await self._runtime.bus.ask(SOUL_COMMANDS, question, Done)).refusal:
            self._may_be_new = False
            return
        character, settings = await read_character(self._runtime.bus.redis), self._runtime.settings
        name = character and character.name
        has_zone = (
            await self._access.profile()
        ).timezone or "timezone" in settings.model_fields_set
        asked = " ".join([_ASK_NAME] * (not name) + [_ASK_ZONE] * (not has_zone))
        who = f"Let me introduce myself: my name is {name}." if name else "Let me introduce myself."
        text = await self._translated(chat, f"{who} {_WHAT_I_AM}\n\n{asked}".strip())
        self._may_be_new = not await self._say(chat, INTRODUCTION, text, _HOW_TO_SET * bool(asked))

    async def _translated(self, chat: Chat, text: str) -> str:
        """The English text stands if the model is out of reach or makes something else of it."""
        bus, language, words = self._runtime.bus, self._app_language, self._owners_words
        if language.partition("-")[0] in ("", "en") and words.isascii():
            return text
        async with self._conversations.step(chat) as step:
            ticket = step.ticket(Person(id=OWNER), INTRODUCTION, _TRANSLATION_USD)
        order = Translate(ticket=ticket.id, text=text, owners_words=words, app_language=language)
        try:
            report = await bus.ask(TURNS, order, Report, _TRANSLATION_SECONDS)
            theirs = Translation.model_validate(report.result).text.strip()
        except (NoReply, ValueError):
            return text
        finally:
            await bus.redis.delete(ticket_key(ticket.id))
        return theirs if "/help" in theirs and len(theirs) <= _LONGEST_TRANSLATION else text

    async def _say(
        self, chat: Chat, once: str, text: str, aside: str = "", not_after: datetime | None = None
    ) -> bool:
        """False if a turn is in the way. `aside` is for the model alone."""
        key = f"gateway:told:{once}"
        async with self._conversations.step(chat) as step:
            if step.conversation.running or step.conversation.waiting:
                return False
            if not await self._runtime.bus.redis.get(key):
                record = Exchange(
                    id=once,
                    at=step.now,
                    person=Person(id=OWNER),
                    chat=chat,
                    said=(),
                    reply=f"{text}\n\n{aside}".strip(),
                    tier=Tier.STANDARD,  # for the reply, which may need tools
                )
                message = Outgoing(chat=chat, text=text, not_after=not_after, record=record)
                step.transaction.redis.set(key, "told", ex=_REMEMBERED)
                step.transaction.publish(OUTBOX, message)
        return True
