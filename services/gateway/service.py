"""Wires gateway together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import structlog

from services.gateway import terminal
from services.gateway.access import Access
from services.gateway.bell import Bell
from services.gateway.channel import Channels
from services.gateway.commands import mcp
from services.gateway.commands.command import Desk
from services.gateway.commands.plugins import Courier
from services.gateway.commands.proposals import Proposals
from services.gateway.files_to_send import FilesToSend
from services.gateway.media.downloads import Downloads
from services.gateway.media.supplier import Supplier
from services.gateway.notices import Notices
from services.gateway.outbox import Outbox
from services.gateway.reception import Reception
from services.gateway.speaking_first import SpeakingFirst
from services.gateway.turns.answers import Answers
from services.gateway.turns.conversations import Conversations
from services.gateway.turns.drafts import Drafts
from services.gateway.turns.errands import Errands
from services.gateway.turns.turns import Turns
from shared import streams
from shared.bus import Delivery
from shared.catalog import CatalogWatch
from shared.messages.base import Notice
from shared.messages.chat import Typed
from shared.runtime import Runtime

log = structlog.get_logger()

_IN_HAND = 5000  # what waits behind a slow chat counts, and must leave room for the others


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    bus, settings, access = runtime.bus, runtime.settings, Access(runtime)
    plugins = CatalogWatch(runtime)
    async with plugins.following(), AsyncExitStack() as stack:
        telegram = None
        if token := settings.telegram_bot_token:
            # aiogram takes seconds and 130 MB to import, which a terminal chat can do without.
            from services.gateway.telegram.api import open_bot
            from services.gateway.telegram.connection import Connection

            bot = open_bot(token.get_secret_value(), settings.telegram_api_url)
            await stack.enter_async_context(bot.session)
            telegram = Connection(runtime, bot, access, plugins)
        else:
            log.warning("no_telegram", fix="set TELEGRAM_BOT_TOKEN, or use `metabot chat`")

        channels = Channels(terminal.TerminalChannel(bus), telegram.channel if telegram else None)
        drafts = Drafts(channels)
        conversations = Conversations(runtime, drafts)
        fetch = telegram.download if telegram else None
        open_channel = telegram.open_channel if telegram else None
        errands = Errands(runtime, access)
        turns = Turns(conversations, drafts, errands)
        desk = Desk(runtime, access, turns, plugins, fetch, open_channel)
        reception = Reception(desk)
        downloads = Downloads(runtime, fetch)
        supplier = Supplier(runtime, conversations, downloads)
        outbox = Outbox(bus, runtime.clock, channels, conversations)
        first = SpeakingFirst(runtime, access, conversations)
        reception.on_wrote, outbox.after_delivery = first.on_wrote, first.on_delivered
        answers = Answers(runtime, conversations, drafts, errands)
        bell = Bell(runtime, access, errands)

        async def on_typed(typed: Typed, delivery: Delivery) -> None:
            await reception.receive(terminal.AT_THE_KEYBOARD, terminal.event_of(typed), delivery)

        bus.subscribe(streams.KEYBOARD, on_typed)
        bus.subscribe(streams.PROPOSALS, Proposals(desk).on_proposal)
        bus.subscribe(streams.MCP_WORDS, mcp.on_word)
        bus.subscribe(streams.FILES_TO_SEND, FilesToSend(runtime).on_send)
        bus.subscribe(streams.SOUL_REMINDERS, bell.on_confirmation, bell.on_due)
        bus.subscribe(streams.OVERTURES, first.on_overture)
        bus.subscribe(streams.FILE_REQUESTS, supplier.on_get_files)
        bus.subscribe(streams.PLUGIN_QUEUE, Courier(desk).on_queued, limit=_IN_HAND)
        bus.subscribe(
            streams.ANSWERS, answers.on_progress, answers.on_answer, answers.on_unanswered
        )
        bus.subscribe(streams.OUTBOX, outbox.on_outgoing, farewell=outbox.apologise, limit=_IN_HAND)
        notices = Notices(runtime, access)
        for stream in (each for each in streams.STREAMS if each.carries == (Notice,)):
            bus.subscribe(stream, notices.on_notice)
        if telegram:
            telegram.bring_updates_to(reception)

        # Undone in reverse: stop polling, let turns finish, stop consuming, tidy up.
        stack.push_async_callback(drafts.close)
        stack.push_async_callback(downloads.close)
        stack.push_async_callback(conversations.close)
        await conversations.resume()
        runtime.standing.listeners += [conversations.reconsider, notices.mind_guardian]
        await stack.enter_async_context(bus.consuming())
        await stack.enter_async_context(runtime.background(errands.watch()))
        await stack.enter_async_context(runtime.background(first.watch()))
        stack.push_async_callback(conversations.drain, bus.patience.drain * 0.8)
        if telegram:
            await stack.enter_async_context(telegram.polling())
        yield
