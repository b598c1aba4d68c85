"""The stand-in Telegram, as the real client library meets it."""

import asyncio

import pytest
from aiogram import Bot, exceptions, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer

from tests.bench.clock import MovableClock
from tests.bench.loopback import serve
from tests.bench.telegram import TOKEN, Telegram
from tests.bench.waiting import until

USER, OTHER = 1, 2


@pytest.fixture
def clock():
    return MovableClock()


@pytest.fixture
def telegram(clock):
    return Telegram(clock)


@pytest.fixture
async def client(telegram):
    telegram.say(USER, "/start")
    async with serve(telegram.app) as url:
        session = AiohttpSession(api=TelegramAPIServer.from_base(url))
        async with Bot(TOKEN, session=session) as client:
            yield client


async def test_a_confirmed_update_can_come_again(telegram, client):
    (first,) = await client.get_updates()
    confirmed = first.update_id + 1
    assert await client.get_updates(confirmed) == []
    telegram.repeat_last_update()
    assert await client.get_updates(confirmed) == [first]
    assert await client.get_updates(confirmed) == []


async def test_what_users_do_arrives_as_updates(telegram, client):
    button = types.InlineKeyboardButton(text="Raise the cap", callback_data="raise")
    keyboard = types.InlineKeyboardMarkup(inline_keyboard=[[button]])
    await client.send_message(USER, "Spent", reply_markup=keyboard)
    await client.send_message_draft(USER, 7, text="Well", can_stop=True)
    telegram.edit(USER, telegram.say(USER, "helo", photo=[telegram.upload(b"x")]), "hello")
    telegram.tap(OTHER, "Raise", chat=USER)
    telegram.stop_generation(USER)

    *_, edited, tapped, stopped = await client.get_updates()
    await client.answer_callback_query(tapped.callback_query.id, "Not yours")

    assert edited.edited_message.caption == "hello"
    assert stopped.stopped_message_generation.draft_id == 7
    assert [(a.user, a.data) for a in telegram.callback_answers] == [(OTHER, "raise")]


async def test_what_the_bot_sends_can_be_read(telegram, client):
    bold = types.MessageEntity(type="bold", offset=4, length=3)
    no_preview = types.LinkPreviewOptions(is_disabled=True)
    await client.send_message(USER, " 😀 yes", entities=[bold], link_preview_options=no_preview)
    await client.send_document(USER, types.BufferedInputFile(b"data", "notes.txt"))
    menu = [types.BotCommand(command="help", description="Help")]
    await client.set_my_commands(menu, types.BotCommandScopeChat(chat_id=USER))

    message = telegram.messages(USER)[0]
    assert (message.styled("bold"), message.link_preview) == (["yes"], False)
    assert [(d.name, d.data) for d in telegram.documents(USER)] == [("notes.txt", b"data")]
    assert list(telegram.menus) == [f"chat:{USER}"]


async def test_only_a_topic_is_a_thread_to_send_to(telegram, client):
    forum = telegram.group(forum=True)
    topic = telegram.topic(forum)
    telegram.say(USER, "in general", chat=forum, reply_to=telegram.say(OTHER, "hi", chat=forum))
    telegram.say(USER, "in a topic", chat=forum, thread=topic)
    general, topical = (update.message for update in (await client.get_updates())[-2:])

    assert (general.is_topic_message, topical.is_topic_message) == (None, True)
    await client.send_message(forum, "fine", message_thread_id=topic)
    with pytest.raises(exceptions.TelegramBadRequest, match="thread not found"):
        await client.send_message(forum, "lost", message_thread_id=general.message_thread_id)
    with pytest.raises(exceptions.TelegramBadRequest):
        await client.send_message_draft(forum, 1, text="private chats only")


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("😀" * 2049, []),
        ("😀", [{"type": "bold", "offset": 0, "length": 1}]),
        ("x" * 101, [{"type": "bold", "offset": n, "length": 1} for n in range(101)]),
        ("link", [{"type": "text_link", "offset": 0, "length": 4, "url": "../page"}]),
    ],
    ids=["too long", "half a symbol", "too many entities", "relative link"],
)
async def test_bad_text_is_refused(telegram, client, text, entities):
    with pytest.raises(exceptions.TelegramBadRequest):
        await client.send_message(USER, text, entities=entities)
    assert len(telegram.refused) == 1


async def test_injected_faults_pass_and_are_not_the_bots_fault(telegram, client, clock):
    telegram.flood(USER, 300)
    with pytest.raises(exceptions.TelegramRetryAfter):
        await client.send_message(USER, "flooded")
    clock.advance(300)
    telegram.fail("sendMessage", 502, "Bad Gateway")
    with pytest.raises(exceptions.TelegramServerError):
        await client.send_message(USER, "failed")
    telegram.block(USER)
    with pytest.raises(exceptions.TelegramForbiddenError):
        await client.send_message(USER, "blocked")
    telegram.heal()
    await client.send_message(USER, "through")
    assert (telegram.texts(USER), telegram.refused) == (["through"], [])


async def test_a_hung_poll_stays_hung(telegram, client):
    telegram.hang_polls = True
    hung = asyncio.create_task(client.get_updates())
    await until(lambda: telegram.calls)
    telegram.heal()
    assert await client.get_updates()
    assert hung.cancel()
