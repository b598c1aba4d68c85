"""Speaks to Telegram within its limits."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

import structlog
from aiogram import Bot
from aiogram.exceptions import (
    TelegramBadRequest,
    TelegramEntityTooLarge,
    TelegramForbiddenError,
    TelegramMigrateToChat,
    TelegramNotFound,
    TelegramRetryAfter,
    TelegramUnauthorizedError,
)
from aiogram.methods import (
    DeleteMessage,
    EditMessageText,
    SendChatAction,
    SendDocument,
    SendMessage,
    SendPhoto,
    TelegramMethod,
)
from aiogram.types import (
    BufferedInputFile,
    CallbackQuery,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    MessageEntity,
    ReplyParameters,
)
from redis.asyncio import Redis

from services.gateway import markup
from services.gateway.channel import Send, Undeliverable
from services.gateway.telegram.api import CALL_FAILED
from services.gateway.telegram.growing import Growing
from services.gateway.telegram.pace import Pace
from shared.bus import TryLater
from shared.clock import Clock
from shared.messages.base import Button, Chat
from shared.messages.chat import Outgoing

log = structlog.get_logger()

T = TypeVar("T")

# Telegram allows a chat 20 drafts in 5 s and 40 in 30 s.
_DRAFTS_ALLOWED, _DRAFT_WINDOW = 18, timedelta(seconds=15)
_RENDERED_IN_A_THREAD = 8000
_BAD_TOKEN_PAUSE = 60
_UPLOAD_SECONDS = 600
_UNFINISHED = "…"
_BOARD_KEPT = timedelta(days=30)
# A preview makes Telegram fetch an address that a model wrote, which could carry a secret out.
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class TelegramChannel:
    seconds_between_drafts = 1.0

    def __init__(self, bot: Bot, clock: Clock, redis: Redis) -> None:
        self._bot, self._clock, self._redis = bot, clock, redis
        self._quiet_until: dict[int, datetime] = {}
        self._drafts: defaultdict[int, deque[datetime]] = defaultdict(
            lambda: deque(maxlen=_DRAFTS_ALLOWED)
        )
        self._growing = Growing(redis)
        self._paces: defaultdict[int, Pace] = defaultdict(Pace)

    async def prepare(self, message: Outgoing) -> Sequence[Send]:
        await self._sit_out_a_flood(message.chat)
        render = markup.render if message.markdown else markup.plain
        long = len(message.text) > _RENDERED_IN_A_THREAD
        parts = await asyncio.to_thread(render, message.text) if long else render(message.text)
        if message.board:
            return [partial(self._post_on_board, message, parts[0])]
        if message.draft and not parts:
            return [partial(self._remove_draft, message.chat, message.draft)]
        return [
            partial(
                self._send_first if part is parts[0] else self._send,
                message,
                part,
                message.buttons if part is parts[-1] else (),
            )
            for part in parts
        ]

    async def draft(self, chat: Chat, draft: int, markdown: str, reply_to: int | None) -> bool:
        if not chat.is_private:
            return await self._draft_in_group(chat, draft, markdown, reply_to)
        now, recent = self._clock.now(), self._drafts[chat.id]
        spent = len(recent) == _DRAFTS_ALLOWED and now - recent[0] < _DRAFT_WINDOW
        if spent or now < self._quiet_until.get(chat.id, now):
            return False
        recent.append(now)
        part = markup.preview(markdown)
        try:
            await self._bot.send_message_draft(
                chat_id=chat.id,
                message_thread_id=chat.topic,
                draft_id=draft,
                text=part.text,
                entities=_entities(part),
                can_stop=True,
            )
        except TelegramRetryAfter as error:
            self._keep_quiet(chat, error.retry_after)
            return False
        except CALL_FAILED:
            pass  # the next frame, or the answer itself, replaces this one
        return True

    async def acknowledge(self, query: CallbackQuery, refusal: str | None) -> None:
        """End the button's spinner, and take away buttons that have done their job."""
        with suppress(*CALL_FAILED):
            await self._bot.answer_callback_query(query.id, text=refusal)
            if query.message and not refusal:
                await self._bot.edit_message_reply_markup(
                    chat_id=query.message.chat.id, message_id=query.message.message_id
                )

    async def send_file(self, chat: Chat, name: str, content: bytes) -> None:
        file = BufferedInputFile(content, name)
        if name.lower().endswith((".png", ".jpg", ".jpeg")):
            photo = SendPhoto(chat_id=chat.id, message_thread_id=chat.topic, photo=file)
            with suppress(Undeliverable):  # too large or too narrow for a photo
                await self._deliver(chat, photo, _UPLOAD_SECONDS)
                return
        document = SendDocument(chat_id=chat.id, message_thread_id=chat.topic, document=file)
        await self._deliver(chat, document, _UPLOAD_SECONDS)

    async def _draft_in_group(
        self, chat: Chat, draft: int, markdown: str, reply_to: int | None
    ) -> bool:
        now = self._clock.now()
        if now < self._quiet_until.get(chat.id, now):
            return False
        if not markdown.strip():
            typing = SendChatAction(chat_id=chat.id, message_thread_id=chat.topic, action="typing")
            with suppress(TryLater, Undeliverable):
                await self._call(chat, typing)
            return True
        if not self._growing.wants(chat.id, draft, markdown):
            return True
        if not self._paces[chat.id].admits_frame(draft, now):
            return False
        part = markup.preview(f"{markdown.rstrip().removesuffix(_UNFINISHED)}{_UNFINISHED}")

        async def show(shown: int | None) -> int:
            if shown:
                return await self._edit(chat, shown, part)
            return await self._send(Outgoing(chat=chat, text=""), part, (), reply_to)

        try:
            await self._growing.grow(chat.id, draft, markdown, show)
        except (TryLater, Undeliverable):
            if now < self._quiet_until.get(chat.id, now):
                return False
            self._growing.close(chat.id, draft)  # it may have arrived: another would be a double
        return True

    async def _send_first(
        self, message: Outgoing, part: markup.Part, buttons: Sequence[Button]
    ) -> int:
        chat, draft = message.chat, message.draft
        if draft and (shown := await self._growing.take_over(chat.id, draft)):
            try:
                await self._edit(chat, shown, part, buttons)
            except Undeliverable:  # an admin deleted it, or Telegram refuses the formatting
                await self._remove_draft(chat, draft)
            else:
                return shown
        return await self._send(message, part, buttons, message.reply_to)

    async def _remove_draft(self, chat: Chat, draft: int) -> None:
        if shown := await self._growing.take_over(chat.id, draft):
            with suppress(Undeliverable):
                await self._deliver(chat, DeleteMessage(chat_id=chat.id, message_id=shown))

    async def _edit(
        self, chat: Chat, shown: int, part: markup.Part, buttons: Sequence[Button] = ()
    ) -> int:
        method = EditMessageText(
            chat_id=chat.id,
            message_id=shown,
            text=part.text,
            entities=_entities(part),
            reply_markup=_keyboard(buttons),
            link_preview_options=_NO_PREVIEW,
        )
        try:
            await self._deliver(chat, method)
        except Undeliverable as refusal:
            if "not modified" not in str(refusal):
                raise
        return shown

    async def _post_on_board(self, message: Outgoing, part: markup.Part) -> None:
        key = f"gateway:board:{message.chat.key}:{message.board}"
        if earlier := await self._redis.get(key):
            with suppress(Undeliverable):  # the owner deleted it
                await self._edit(message.chat, int(earlier), part)
        else:
            await self._redis.set(key, await self._send(message, part, ()), ex=_BOARD_KEPT)

    async def _send(
        self,
        message: Outgoing,
        part: markup.Part,
        buttons: Sequence[Button],
        reply_to: int | None = None,
    ) -> int:
        """Returns the message's id."""
        chat = message.chat
        method = SendMessage(
            chat_id=chat.id,
            message_thread_id=chat.topic,
            text=part.text,
            entities=_entities(part),
            reply_markup=_keyboard(buttons),
            reply_parameters=_as_reply(reply_to),
            disable_notification=message.silent or None,
            link_preview_options=_NO_PREVIEW,
        )
        try:
            return (await self._deliver(chat, method)).message_id
        except Undeliverable:
            if not part.entities:
                raise
            return await self._send(message, markup.Part(part.text, ()), buttons, reply_to)

    async def _deliver(
        self, chat: Chat, method: TelegramMethod[T], seconds: int | None = None
    ) -> T:
        await self._sit_out_a_flood(chat)
        if not chat.is_private:
            self._paces[chat.id].count(self._clock.now())
        return await self._call(chat, method, seconds)

    async def _call(self, chat: Chat, method: TelegramMethod[T], seconds: int | None = None) -> T:
        try:
            return await self._bot(method, request_timeout=seconds)
        except TelegramRetryAfter as error:
            self._keep_quiet(chat, error.retry_after)
            raise TryLater from None
        except (TelegramUnauthorizedError, TelegramNotFound):
            self._keep_quiet(chat, _BAD_TOKEN_PAUSE)
            raise TryLater from None
        except (
            TelegramBadRequest,
            TelegramForbiddenError,
            TelegramEntityTooLarge,
            TelegramMigrateToChat,
        ) as error:
            raise Undeliverable(error.message) from None
        except CALL_FAILED:
            raise TryLater from None

    async def _sit_out_a_flood(self, chat: Chat) -> None:
        if quiet_until := self._quiet_until.get(chat.id):
            await self._clock.sleep_until(quiet_until)

    def _keep_quiet(self, chat: Chat, seconds: float) -> None:
        self._quiet_until[chat.id] = self._clock.now() + timedelta(seconds=seconds)
        log.warning("keeping_quiet", chat=chat.key, seconds=seconds)


def _entities(part: markup.Part) -> list[MessageEntity] | None:
    return [MessageEntity(**asdict(entity)) for entity in part.entities] or None


def _as_reply(to: int | None) -> ReplyParameters | None:
    return ReplyParameters(message_id=to, allow_sending_without_reply=True) if to else None


def _keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup | None:
    keys = [InlineKeyboardButton(text=each.label, callback_data=each.action) for each in buttons]
    rows = [keys] if len(keys) <= 2 else [[key] for key in keys]
    return InlineKeyboardMarkup(inline_keyboard=rows) if keys else None
