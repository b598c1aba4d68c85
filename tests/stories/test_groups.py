"""Groups and forum topics: who is heard, what stays private, and answers that grow by edits."""

import asyncio
import json

import pytest

from shared.profile import PROFILE_KEY
from tests.bench.bot import GUEST, OWNER, STRANGER
from tests.bench.claude import Call, Fail, Say
from tests.bench.telegram import BOT
from tests.bench.waiting import until

ASK = "@bench_bot ? "  # the standard tier, with no classifier
WORDS = "one two three four"


class Group:
    def __init__(self, bot, **kind):
        self.bot, self.telegram, self.id = bot, bot.telegram, bot.telegram.group(**kind)

    @property
    def messages(self):
        return self.telegram.messages(self.id)

    @property
    def texts(self):
        return self.telegram.texts(self.id)

    def say(self, user, text="", **fields):
        return self.telegram.say(user, text, chat=self.id, **fields)

    def replies(self, asked):
        return [message for message in self.messages if message.reply_to == asked]

    async def answer(self, asked):
        def finished():
            return [each for each in self.replies(asked) if not each.text.endswith("…")]

        return (await until(finished, what="an answer"))[0]

    async def ask(self, user, text, **fields):
        return await self.answer(self.say(user, text, **fields))

    async def allowed(self):
        assert "Anyone here" in (await self.ask(OWNER, "/allow")).text
        return self

    async def half_answer(self, user, held, **fields):
        """Returns the question's id once its answer stands at two words."""
        self.bot.clock.advance(60)
        self.bot.claude.script(Say(WORDS, hold=held))
        asked = self.say(user, f"{ASK}count", **fields)
        await until(lambda: [each.text for each in self.replies(asked)] == ["one two…"])
        return asked

    async def ignores(self, *acts):
        """No answer, no request and nothing in Redis, not even for a moment."""
        await self.bot.idle()
        before = self._traces()
        for act in acts:
            act()
        await self.bot.idle()
        assert self._traces() == before

    def _traces(self):
        stored = self.bot.deployment.admin.xinfo_stream("updates")["entries-added"]
        return stored, self.texts, len(self.bot.claude.answers)


async def test_only_what_is_said_to_the_bot_in_an_allowed_group_is_heard(bot):
    group = Group(bot, forum=True)
    await group.ignores(
        lambda: group.say(OWNER, f"{ASK}hello"),
        lambda: group.say(OWNER, "/allow@other_bot"),
        lambda: group.say(GUEST, "/allow"),
        lambda: group.say(OWNER, "/allow", sender_chat={"id": group.id, "type": "supergroup"}),
    )
    welcome = (await group.allowed()).messages[0]
    assert f"Group{-group.id} ({group.id})" in await bot.ask("/allow")

    topic = bot.telegram.topic(group.id)
    root = welcome.wire() | {"message_id": topic}  # a topic that the bot opened
    forward = {"type": "hidden_user", "date": 1, "sender_user_name": "X"}
    await group.ignores(
        lambda: group.say(STRANGER, "chatter about bench_bot and @bench_bot_two"),
        lambda: group.say(STRANGER, "/help@other_bot", reply_to=welcome.id),
        lambda: group.say(STRANGER, "in a topic", thread=topic, reply_to_message=root),
        lambda: group.say(STRANGER, f"{ASK}hi", **{"from": BOT | {"id": 5}}),
        lambda: group.say(STRANGER, f"{ASK}hi", forward_origin=forward),
        lambda: group.say(STRANGER, f"{ASK}hi", entities="nonsense"),
    )
    unknown = group.say(STRANGER, "/weather")
    assert "don't know" in (await group.ask(STRANGER, "/weather@Bench_Bot")).text
    assert not group.replies(unknown)

    in_topic = await group.ask(STRANGER, "🙂 what is a quokka, @BENCH_bot?", thread=topic)
    assert in_topic.thread_id == topic
    # Wrong topic: a reply in General has a thread id that Telegram would refuse.
    in_general = await group.ask(GUEST, "? and a numbat", reply_to=welcome.id)
    assert in_general.thread_id is None
    assert len(bot.claude.answers[-1].body["messages"]) == 1  # each topic has its own thread
    await group.ask(OWNER, f"{ASK}is it small", thread=topic)
    assert "This is a group chat" in bot.prompt
    assert f"[User{STRANGER}] 🙂 what is a quokka" in bot.prompt
    assert f"[User{OWNER} (owner)] is it small" in bot.prompt

    pasted = group.say(GUEST, ASK + "long " * 800)
    group.say(STRANGER, "meanwhile")
    group.say(GUEST, "the end of the paste")
    group.say(GUEST, "an afterthought")
    await until(lambda: not bot.telegram.pending)
    await group.answer(pasted)
    assert "the end of the paste" in bot.prompt
    assert "meanwhile" not in bot.prompt
    assert "afterthought" not in bot.prompt

    rude = group.say(STRANGER, "rude")
    assert "no longer" in (await group.ask(OWNER, "/deny", reply_to=rude)).text
    await group.ignores(lambda: group.say(STRANGER, f"{ASK}hello"))
    await group.ask(OWNER, "/allow", reply_to=rude)
    assert "Mention me" in (await group.ask(STRANGER, "@bench_bot /help")).text
    assert "private" in await bot.ask("hello", STRANGER)
    await group.ask(OWNER, "/deny")
    await group.ignores(lambda: group.say(GUEST, f"{ASK}hello"))
    assert {record["scope"] for record in bot.records()} == {f"group:{group.id}"}


async def test_nothing_private_reaches_a_group_and_its_own_memory_follows_it(bot):
    await bot.ask("? The safe code is 4711")
    await bot.ask("/remember the safe code is 4711")
    private = len(bot.claude.answers)
    group = await Group(bot, kind="group").allowed()
    for user in (OWNER, STRANGER):
        bot.claude.script(Call("recall", {"words": "safe code"}), Say("No idea."))
        assert (await group.ask(user, f"{ASK}what is the safe code")).text == "No idea."
    await group.ask(OWNER, "/memory")
    assert not any("4711" in request.text for request in bot.claude.answers[private:])
    assert "4711" not in str(group.texts)

    for command in ("/cost", "/soul", "/export", "/status"):
        assert (await group.ask(OWNER, command)).text == "Ask me for that in our private chat."
    bot.telegram.press(OWNER, group.messages[0].id, f"raise:{bot.clock.now().date()}:50", group.id)
    assert "private" in (await until(lambda: bot.telegram.callback_answers))[0].text
    anonymous = {"sender_chat": {"id": group.id, "type": "group", "title": "Us (owner)"}}
    assert "Only my owner" in (await group.ask(OWNER, "/deny", **anonymous)).text
    await group.ask(OWNER, f"{ASK}who am I", **anonymous)
    assert "[Us owner] who am I" in bot.prompt

    await group.ask(STRANGER, "/remember we meet on Fridays")
    moved = Group(bot)
    group.say(OWNER, migrate_to_chat_id=moved.id)
    moved.say(OWNER, migrate_from_chat_id=group.id)
    assert f"[User{STRANGER}] we meet on Fridays" in (await moved.ask(GUEST, "/memory")).text
    assert json.loads(bot.deployment.admin.get(PROFILE_KEY))["groups"] == [moved.id]

    assert "only my owner" in (await moved.ask(GUEST, "/forget everything")).text
    await moved.ask(OWNER, "/forget everything")
    bot.telegram.tap(GUEST, "Erase", moved.id)
    assert "someone else's" in (await until(lambda: bot.telegram.callback_answers[1:]))[0].text
    bot.telegram.tap(OWNER, "Erase", moved.id)
    await bot.hears("Erased", moved.id)
    assert {record["scope"] for record in bot.records()} == {"owner"}

    bot.claude.script(Fail(401))
    moved.say(OWNER, f"{ASK}are you there")
    await bot.hears("ANTHROPIC_API_KEY")
    await bot.hears("I've told my owner", moved.id)
    assert "ANTHROPIC" not in str(moved.texts)


async def test_a_turn_is_one_persons_and_its_answer_grows_in_one_message(bot):
    group, held = await Group(bot, forum=True).allowed(), asyncio.Event()
    asked = await group.half_answer(GUEST, held)
    first = group.say(OWNER, f"{ASK}alpha")
    second = group.say(STRANGER, f"{ASK}beta")
    group.say(OWNER, f"{ASK}gamma")
    dropped = group.say(9, f"{ASK}delta")
    group.say(9, "/stop")  # their own question, and not the answer being written
    await bot.hears("Stopped.", group.id)

    # Flood wait: that chat alone is silent, then the whole answer comes once.
    bot.telegram.flood(group.id, 30)
    held.set()
    await until(lambda: any(call.error for call in bot.telegram.calls))
    group.say(GUEST, "/start", thread=bot.telegram.topic(group.id))
    await until(lambda: bot.deployment.admin.xlen("outbox") == 2)
    assert await bot.ask("/start")
    assert sum(bool(call.error) for call in bot.telegram.calls) == 1
    bot.clock.advance(30)
    await group.answer(second)
    await bot.idle()
    assert [each.text for each in group.replies(asked)] == [WORDS]
    assert len(group.replies(first)) == 1
    assert not group.replies(dropped)
    turns = [(each["speaker"], [said["text"] for said in each["said"]]) for each in bot.records()]
    assert turns[1:] == [
        (f"User{OWNER} (owner)", ["? alpha", "? gamma"]),
        (f"User{STRANGER}", ["? beta"]),
    ]

    asked = await group.half_answer(GUEST, asyncio.Event())
    bot.claude.script(Say("Corrected."))
    bot.telegram.edit(GUEST, asked, f"{ASK}spell", group.id)
    await until(lambda: [each.text for each in group.replies(asked)] == ["Corrected."])

    asked = await group.half_answer(GUEST, asyncio.Event())
    group.say(OWNER, "/stop")
    await group.answer(asked)
    assert [each.text for each in group.replies(asked)] == ["one two\n\nStopped."]
    assert not any(text.endswith("…") for text in group.texts)


@pytest.mark.soak
async def test_no_half_answer_outlasts_a_restart_a_deletion_or_a_denial(bot):
    group, held = await Group(bot).allowed(), asyncio.Event()
    asked = await group.half_answer(GUEST, held)
    await bot.deployment.stop("gateway")
    held.set()
    await bot.deployment.start("gateway")
    await group.answer(asked)
    assert [each.text for each in group.replies(asked)] == [WORDS]

    asked = await group.half_answer(GUEST, held := asyncio.Event())
    del bot.telegram.chats[group.id][group.replies(asked)[0].id]  # an admin did
    held.set()
    assert (await group.answer(asked)).text == WORDS
    bot.telegram.calls.clear()  # the bot could not have known

    asked = await group.half_answer(GUEST, asyncio.Event())
    bot.clock.advance(16 * 60)
    assert "in time" in (await group.answer(asked)).text
    assert len(group.replies(asked)) == 1

    asked = await group.half_answer(GUEST, asyncio.Event())
    await bot.ask(f"/deny {GUEST}")
    await until(lambda: not group.replies(asked))
    asked = await group.half_answer(STRANGER, asyncio.Event())
    await bot.ask(f"/deny {group.id}")
    await until(lambda: not group.replies(asked))


@pytest.mark.soak
async def test_topics_share_the_groups_pace_and_a_long_answer_arrives_whole(bot):
    group = await Group(bot, forum=True).allowed()
    long = " ".join(f"{number}{'x' * 20}" for number in range(300))
    bot.claude.script(*(Say(long, pace=0.04) for _ in range(3)))
    topics = [bot.telegram.topic(group.id) for _ in range(3)]
    for topic in topics:
        group.say(GUEST, f"{ASK}count", thread=topic)
    await until(lambda: len(bot.records()) == 3, timeout=60)
    for topic in topics:
        parts = [each.text for each in group.messages if each.thread_id == topic]
        assert " ".join(parts).split() == long.split()
    frames = [each for each in bot.telegram.shown[group.id] if each.text.endswith("…")]
    assert len({each.message_id for each in frames}) == 3
    assert len(bot.telegram.shown[group.id]) <= 20


@pytest.mark.soak
async def test_an_album_counts_whole_if_its_first_part_mentions_the_bot(bot):
    group = await Group(bot).allowed()

    def album(name, caption):
        for text in (caption, "", ""):
            group.say(GUEST, text, photo=[bot.telegram.upload(b"x")], media_group_id=name)

    await group.ignores(lambda: album("theirs", "holiday"))
    before = group._traces()[0]
    album("ours", f"{ASK}look")
    await until(lambda: group._traces()[0] == before + 3)
