"""What keeps a flood small. test_hard_times.py measures real ones."""

from services.gateway.media import downloads
from services.gateway.telegram import rations
from services.gateway.turns.conversations import TOPICS_AT_ONCE
from tests.bench.bot import GUEST, OWNER, STRANGER
from tests.bench.claude import Fail, Say
from tests.bench.waiting import until


async def test_a_guest_has_a_ration_and_the_owner_none(bot, monkeypatch):
    monkeypatch.setattr(rations, "UPDATES_AT_ONCE", 5)
    monkeypatch.setattr(rations, "BYTES_A_DAY", 50_000)
    group = bot.telegram.group()
    await bot.reply_to(lambda: bot.telegram.say(OWNER, "/allow", chat=group), group)
    for number in range(20):
        for user in (GUEST, OWNER):
            bot.telegram.say(user, "/start")
        bot.telegram.say(8000 + number, "/start", chat=group)
    await bot.idle()
    assert [len(bot.texts(chat)) for chat in (GUEST, group, OWNER)] == [5 + 1, 1 + 10 + 1, 20]
    assert [bot.texts(chat).count(rations.TOO_FAST) for chat in (GUEST, group)] == [1, 1]

    bot.clock.advance(24 * 3600)
    bot.claude.script(Fail(400))
    assert "rejected" in await bot.ask("? " + "x" * 40_000, GUEST)
    await bot.idle()
    assert await bot.ask("? " + "x" * 40_000, GUEST) == rations.TOO_FAST
    ((_, letter),) = bot.deployment.admin.xrange("dead.gateway")
    assert letter[b"body"] == b""


async def test_strangers_are_not_stored_and_keep_nobody_from_pairing(unstarted):
    bot, admin = unstarted, unstarted.deployment.admin
    await bot.start(METABOT_OWNER_ID="")
    code = (await until(lambda: admin.get("gateway:pairing"))).decode()
    for number in range(1000):
        bot.telegram.say(STRANGER + number, "/start AAAAAAAAAA")
    assert "Paired" in await bot.ask(f"/start {code}")
    assert admin.xinfo_stream("updates")["entries-added"] < rations.UPDATES_AT_ONCE + 10


async def test_a_guests_topics_take_turns(bot, held):
    bot.claude.always = lambda r: Say("One two three.", hold=held) if "slow" in r.text else None
    for _ in range(3 * TOPICS_AT_ONCE):
        bot.telegram.say(GUEST, "? slowpoke", thread=bot.telegram.topic(GUEST))
    await bot.model_is_writing(TOPICS_AT_ONCE)
    await bot.ask("/start")
    assert len(bot.deployment.admin.keys("ticket:*")) == TOPICS_AT_ONCE
    held.set()
    await until(lambda: len(bot.texts(GUEST)) == 3 * TOPICS_AT_ONCE)


async def test_guests_files_leave_room_for_the_owners(bot, held):
    def send(user, **place):
        file = bot.telegram.upload(b"Hi", file_name="a.txt", file_size=downloads.LARGEST_FILE)
        bot.telegram.say(user, "? Read it", document=file, **place)

    bot.claude.script(Say("One two three.", hold=held))
    for _ in range(3):
        send(GUEST, thread=bot.telegram.topic(GUEST))
    await bot.model_is_writing()
    assert "echo" in await bot.reply_to(lambda: send(OWNER))
    assert sum(call.method == "download" for call in bot.telegram.calls) == 2
    held.set()
