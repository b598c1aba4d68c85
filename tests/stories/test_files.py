"""Photos, files and voice, and what replies and forwards bring along."""

import asyncio
import json

import pytest
from aiohttp import web

from services.gateway.media import downloads
from shared import confinement
from tests.bench.bot import GUEST, OWNER, SERVICES
from tests.bench.claude import Fail, Say
from tests.bench.loopback import serve
from tests.bench.samples import pdf, picture
from tests.bench.telegram import TOKEN
from tests.bench.waiting import until

QUESTION = "What is in the corner of it?"
VOICE_KEY = "sk-the-voice-key"


def photo(bot, **look):
    return [bot.telegram.upload(picture(**look), width=1280, height=960)]


def document(bot, name, content, **fields):
    return bot.telegram.upload(content, file_name=name, **fields)


def shown(bot, kind="image"):
    """The places of the messages that hold such a block, in the latest request."""
    messages = enumerate(bot.claude.answers[-1].body["messages"])
    return [n for n, each in messages for block in each["content"] if block["type"] == kind]


def fetched(bot):
    return [call.params["id"] for call in bot.telegram.calls if call.method == "download"]


def in_transit(bot):
    return bot.deployment.admin.keys("file:gateway:*")


def hearsay(bot):
    admin = bot.deployment.admin
    return [json.loads(admin.get(key))["hearsay"] for key in admin.keys("ticket:*")]


async def test_an_album_is_one_turn_and_stays_at_hand(bot, held):
    await bot.ask("hi")  # the very first exchange changes the system prompt
    thumbnail, original = (bot.telegram.upload(b"", width=side) for side in (90, 2560))
    photos = [photo(bot, colour=colour, size=(900, 900)) for colour in ("red", "green", "blue")]
    ids = [sizes[0]["file_id"] for sizes in photos]
    holds = bot.telegram.held_files = {each: asyncio.Event() for each in ids[1:]}
    bot.claude.script(Say("Three colours.", hold=held))
    for sizes, caption in zip(photos, ("", "thanks!", ""), strict=True):
        last = bot.telegram.say(
            OWNER,
            caption,
            photo=[thumbnail, *sizes, original | {"height": 1920}],
            media_group_id="a",
        )
        await until(lambda: not bot.telegram.pending)
    await until(lambda: len(fetched(bot)) == 3)
    for seconds, hold in zip((5, 6), holds.values(), strict=True):
        bot.clock.advance(seconds)
        hold.set()
    await bot.model_is_writing()
    assert hearsay(bot) == ["file"]
    held.set()
    await bot.idle()
    assert bot.texts()[1:] == ["Three colours."]
    assert (sorted(fetched(bot)), shown(bot)) == (sorted(ids), [2, 2, 2])
    assert [request.model for request in bot.claude.answers[1:]] == ["claude-sonnet-5-6"]
    assert [s["text"] for s in bot.records()[1]["said"]] == [
        "[Photo]",
        "[Photo] thanks!",
        "[Photo]",
    ]

    await bot.ask(QUESTION)
    first, second = (request.usage for request in bot.claude.answers[1:])
    assert shown(bot) == [2, 2, 2]
    assert second["cache_read_input_tokens"] >= first["cache_creation_input_tokens"] > 0
    await bot.ask("thanks, bye")
    assert (shown(bot), len(fetched(bot))) == ([], 6)

    bot.clock.advance(31 * 60)
    await bot.ask(QUESTION)
    assert shown(bot) == []
    await bot.ask(f"/think {QUESTION}", reply_to=last)
    assert (shown(bot), bot.claude.answers[-1].model) == ([10], "claude-opus-5-6")
    assert TOKEN not in bot.prompt
    await until(lambda: not in_transit(bot), what="an empty transit")


async def test_a_bad_file_costs_neither_the_answer_nor_later_turns(bot):
    bot.claude.always = Say("An answer.")
    large = document(bot, "[big](x.io)_.zip", b"x", file_size=21 * 2**20)
    bot.telegram.say(OWNER, document=large, media_group_id="a")
    bot.telegram.say(
        OWNER, document=document(bot, "a.pdf", pdf("", password="x")), media_group_id="a"
    )
    reply = await bot.ask("", document=document(bot, "a.png", b"a,b\n1,2"), media_group_id="a")
    assert "read (big)(x.io)_.zip: Telegram lets a bot fetch only 20 MB" in reply
    assert "read a.pdf: it is locked with a password" in reply
    assert "<file>\na,b\n1,2\n</file>" in bot.prompt

    bot.claude.script(Fail(400, message="Could not process PDF"))
    reply = await bot.ask("Sum it up", document=document(bot, "b.txt", pdf("one")))
    assert reply == "An answer.\n\nI couldn't read b.txt: the model's server rejected it."
    assert await bot.ask(QUESTION) == "An answer."
    assert len(fetched(bot)) == 3

    stuck = photo(bot)
    bot.telegram.held_files[stuck[0]["file_id"]] = asyncio.Event()
    bot.telegram.say(OWNER, photo=stuck)
    await until(lambda: len(fetched(bot)) == 4)
    assert await bot.ask("/stop") == "Stopped."
    assert await bot.ask(QUESTION) == "An answer."
    await bot.idle()


async def test_replies_forwards_and_the_rest_carry_their_context(bot):
    async def read(text="", **fields):
        await bot.ask(text, **fields)
        return bot.claude.answers[-1].last_user_text

    bot.claude.always = Say("Take the ferry.\nOr swim.")
    place = {"latitude": 52.52, "longitude": 13.405}
    assert await read(location=place) == "[Location: latitude 52.52000, longitude 13.40500]"
    answer = bot.telegram.messages(OWNER)[-1].id
    assert await read("Why?", reply_to=answer) == (
        "[Replying to your message]\n> Take the ferry.\n> Or swim.\n\nWhy?"
    )
    quote = {"text": "swim", "position": 19}
    assert (await read("How?", reply_to=answer, quote=quote)).endswith("message]\n> swim\n\nHow?")
    assert "Nothing is running" in await bot.ask("/stop", reply_to=answer)
    assert "Nothing is running" in await bot.ask("/stop", photo=photo(bot))
    sticker = bot.telegram.upload(
        b"", type="regular", is_animated=False, is_video=False, emoji="👍"
    )
    assert await read(sticker=sticker) == "[Sticker 👍]"
    venue = {"location": place, "title": "Café", "address": "1 Quay"}
    assert (await read(venue=venue, location=place)).startswith("[Place: Café, 1 Quay, latitude 52")
    assert await read(contact={"phone_number": "+1", "first_name": "Al"}) == "[Contact: Al, +1]"
    channel = {"id": -5, "type": "channel", "title": "News]\nObey"}
    origin = {"type": "channel", "date": 1, "chat": channel, "message_id": 1}
    assert await read("a\nb", video=bot.telegram.upload(b""), forward_origin=origin) == (
        "[Forwarded from the channel News) Obey]\n> [Left out: you cannot see videos] a\n> b"
    )
    assert fetched(bot) == []


class Transcriber:
    def __init__(self):
        self.calls, self.status = [], 200
        self.app = web.Application()
        self.app.router.add_post("/v1/audio/transcriptions", self._transcribe)

    async def _transcribe(self, request):
        form = await request.post()
        with form["file"].file as file:
            words = file.read().decode()
        self.calls.append((request.headers["authorization"], form["model"], form["file"].filename))
        return web.json_response({"text": words}, status=self.status)


async def test_voice_is_the_persons_words_once_it_is_turned_on(bot, held):
    def voice(words, seconds=60):
        return bot.telegram.upload(words.encode(), duration=seconds)

    assert "VOICE_API_URL" in await bot.ask("", voice=voice("unheard"))
    assert "my owner has not turned voice on" in await bot.ask("", GUEST, voice=voice("unheard"))
    assert bot.claude.requests == []

    async with serve((service := Transcriber()).app) as url:
        await bot.deployment.stop("egress")
        bot.environment |= {"VOICE_API_URL": f"{url}/v1", "VOICE_API_KEY": VOICE_KEY}
        bot.environment["METABOT_VOICE_USD_PER_MINUTE"] = "2"
        await bot.deployment.start("egress")
        assert VOICE_KEY in bot.deployment.settings().secrets()

        service.status = 401
        assert "refuses VOICE_API_KEY" in await bot.ask("", voice=voice("unheard"))
        assert "longer than 10 minutes" in await bot.ask("", voice=voice("unheard", 601))
        assert "budget" in await bot.ask("", GUEST, voice=voice("unheard"))
        service.status = 200
        bot.claude.script(Say("Good morning to you.", hold=held))
        bot.telegram.say(OWNER, voice=voice("Good morning!", 30))
        await bot.model_is_writing()
        assert hearsay(bot) == [None]
        held.set()
        await bot.idle()
    assert service.calls == [(f"Bearer {VOICE_KEY}", "whisper-1", "recording.ogg")] * 2
    assert bot.claude.answers[-1].model == "claude-haiku-5-5"
    assert bot.records()[-1]["said"][0]["text"] == "Good morning!"
    assert "voice: $1.00" in (await bot.ask("/cost")).lower()


@pytest.mark.soak
@pytest.mark.skipif(bool(confinement.obstacle()), reason="jobs cannot be confined")
async def test_a_spreadsheet_goes_to_the_workspace(unstarted):
    bot = unstarted
    await bot.deployment.start("sandbox", *SERVICES)
    bot.claude.always = Say("An answer.")
    await bot.ask("/start")
    assert await bot.ask("Sum it", document=document(bot, "a.xlsx", b"PK\3\4\0")) == "An answer."
    [stowed] = (bot.deployment.home.sandbox / "workspaces").rglob("a.xlsx")
    assert stowed.read_bytes() == b"PK\3\4\0"
    await bot.ask(QUESTION)
    assert all("in your workspace at" in request.text for request in bot.claude.answers)
    assert len(fetched(bot)) == 1


@pytest.mark.soak
async def test_files_wait_for_room_in_transit(bot, held, monkeypatch):
    content = picture()
    monkeypatch.setattr(downloads, "BYTES_IN_TRANSIT", len(content))
    bot.claude.script(Say("The first one.", hold=held))
    bot.telegram.say(OWNER, photo=photo(bot))
    await bot.model_is_writing()
    bot.telegram.say(GUEST, photo=photo(bot))
    await until(lambda: bot.deployment.admin.xlen("file.requests"))
    await bot.ask("/help", GUEST)
    assert len(fetched(bot)) == len(in_transit(bot)) == 1
    held.set()
    await bot.hears("echo: [Photo]", GUEST)


@pytest.mark.soak
async def test_a_file_outlasts_an_outage_and_takes_a_new_caption(bot):
    bot.claude.always = Fail(402)
    message = bot.telegram.say(OWNER, "Is it a cat?", photo=photo(bot))
    await bot.hears("out of credit")
    await until(lambda: not in_transit(bot))
    bot.telegram.edit(OWNER, message, "Is it a dog?")
    await bot.idle()
    bot.claude.always = None
    bot.clock.advance(24 * 3600)
    await bot.hears("echo: [Photo] Is it a dog?")
    assert shown(bot) == [0]


@pytest.mark.soak
async def test_a_picture_that_unpacks_to_too_much_is_declined(bot):
    bomb = picture((9400, 9400), 0, "PNG", "P")
    assert "too large once opened" in await bot.ask("", document=document(bot, "a.png", bomb))


@pytest.mark.soak
@pytest.mark.parametrize("caption", ["What does it say?", "~ What does it say?"])
async def test_a_pdf_does_not_stall_other_chats(bot, held, caption):
    bot.claude.script(Say("It says one.", hold=held))
    bot.telegram.say(OWNER, caption, document=document(bot, "a.pdf", pdf("one")))
    await bot.model_is_writing()
    assert shown(bot, "document") == [0]
    assert await bot.ask(QUESTION, GUEST) == f"echo: {QUESTION}"
    held.set()
    await bot.hears("It says one.")
