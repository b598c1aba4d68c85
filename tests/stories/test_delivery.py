from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Say
from tests.bench.waiting import until

QUESTION = "Why is ice slippery?"


async def test_an_answer_streams_as_a_draft_then_arrives_formatted_without_a_preview(bot, held):
    bot.claude.script(Say("A thin **film** of water", hold=held))
    bot.telegram.say(OWNER, QUESTION)
    draft = await until(lambda: next((d for d in bot.telegram.drafts(OWNER) if d.text), None))
    assert draft.can_stop
    assert draft.text.startswith("A")
    assert bot.texts() == []
    held.set()
    await bot.hears("A thin film of water")
    [message] = bot.telegram.messages(OWNER)
    assert message.styled("bold") == ["film"]
    assert not message.link_preview


async def test_markup_eats_no_text(bot):
    answer = "See https://example.test/c?agent_name=x for List<int> and 2*3*4"
    bot.claude.script(Say(answer))
    await bot.ask(QUESTION)
    await bot.idle()
    assert bot.texts() == [answer]


async def test_a_long_answer_arrives_whole_and_once_though_a_part_fails_first(bot):
    bold = [f"w{number}" for number in range(300)]
    code = "\n".join(f"line_{number} = {number}" for number in range(600))
    bot.claude.script(Say(" ".join(f"**{word}**" for word in bold) + f"\n\n```py\n{code}\n```"))
    bot.telegram.latency = 0.05
    await bot.ask(QUESTION)
    bot.telegram.fail("sendMessage", 502, "Bad Gateway", times=2)
    await bot.idle()
    messages = bot.telegram.messages(OWNER)
    assert [word for message in messages for word in message.styled("bold")] == bold
    assert "\n".join(part for message in messages for part in message.styled("pre")) == code


async def test_a_flood_wait_silences_that_chat_alone_then_the_answer_comes_once(bot, held):
    bot.claude.script(Say("one two three four", hold=held))
    bot.telegram.say(OWNER, QUESTION)
    bot.telegram.flood(OWNER, 30)
    await until(lambda: any(call.error for call in bot.telegram.calls))
    held.set()
    await until(lambda: bot.deployment.admin.xlen("outbox"))
    assert await bot.ask(QUESTION, GUEST)
    assert sum(bool(call.error) for call in bot.telegram.calls) == 1
    bot.clock.advance(30)
    await bot.idle()
    assert bot.texts() == ["one two three four"]


async def test_an_update_delivered_twice_is_handled_once_even_across_a_restart(bot):
    await bot.ask("/new")
    bot.telegram.repeat_last_update()
    await bot.idle()
    await bot.deployment.restart()
    bot.telegram.repeat_last_update()
    await bot.idle()
    assert len(bot.texts()) == 1


async def test_a_poison_update_is_set_aside_and_the_next_is_answered(bot):
    await bot.ask("/start")
    bot.telegram.push_raw({"message": {"chat": {"id": OWNER, "type": "private"}, "date": "never"}})
    bot.telegram.push_raw({"message": "not even an object"})
    bot.telegram.say(OWNER, QUESTION)
    await bot.idle()
    assert "set it aside" in bot.texts()[1]
    assert bot.texts()[2:] == [f"echo: {QUESTION}"]
    assert bot.deployment.admin.xlen("dead.gateway") == 1


async def test_a_poll_that_hangs_is_abandoned_and_health_shows_it(bot):
    await bot.ask("/start")
    bot.telegram.hang_polls = True

    def unhealthy():
        bot.clock.advance(20)
        return "does not answer polls" in bot.health("gateway")

    await until(unhealthy)
    bot.telegram.heal()
    bot.telegram.say(OWNER, "/help")
    await until(lambda: bot.clock.advance(10) or len(bot.texts()) == 2)
    await until(lambda: bot.health("gateway") == "ok")


async def test_a_second_poller_is_named_without_a_storm_and_polling_resumes(bot):
    bot.telegram.fail("getUpdates", 409, "Conflict", times=None)
    bot.telegram.say(OWNER, "/start")
    await until(lambda: "another program polls" in bot.health("gateway"))
    assert sum(call.error == "Conflict" for call in bot.telegram.calls) == 1
    bot.telegram.heal()
    bot.clock.advance(30)
    assert await bot.ask("/help")


async def test_a_thread_id_that_is_no_topic_is_left_out(bot):
    await bot.ask(QUESTION, message_thread_id=55)
    assert bot.telegram.messages(OWNER)[0].thread_id is None


async def test_each_topic_is_its_own_conversation(bot):
    await bot.ask("Is a tomato a fruit?")
    topic = bot.telegram.topic(OWNER)
    await bot.ask(QUESTION, thread=topic)
    assert bot.telegram.messages(OWNER)[-1].thread_id == topic
    assert len(bot.claude.answers[-1].body["messages"]) == 1


async def test_an_album_of_videos_gets_one_short_answer(bot):
    for _ in range(3):
        bot.telegram.say(OWNER, video=bot.telegram.upload(b"mp4"), media_group_id="album")
    await bot.idle()
    assert bot.texts() == ["I can't read videos yet. Please send it as text."]
    assert bot.claude.requests == []


async def test_an_answer_that_never_arrived_is_not_remembered_as_said(bot):
    await bot.ask("/start")
    bot.telegram.block(OWNER)
    bot.claude.script(Say("unheard words"))
    bot.telegram.say(OWNER, QUESTION)
    await bot.idle()
    bot.telegram.heal()
    await bot.ask("Are you there?")
    assert QUESTION in bot.prompt
    assert "unheard" not in bot.prompt


async def test_an_answer_that_is_set_aside_does_not_wedge_its_chat(bot):
    admin = bot.deployment.admin
    bot.telegram.fail("sendMessage", 502, "Bad Gateway", times=None)
    bot.telegram.say(OWNER, QUESTION)
    [(entry, _)] = await until(lambda: admin.xrange("outbox"))
    await bot.deployment.stop("gateway")
    admin.xclaim("outbox", "gateway", "gateway", 0, [entry], retrycount=8)
    bot.telegram.heal()
    await bot.deployment.start("gateway")
    await bot.hears("couldn't deliver")
    assert await bot.ask("And snow?") == "echo: And snow?"


async def test_no_part_repeats_while_redis_refuses_writes(bot):
    admin = bot.deployment.admin
    bot.claude.script(Say("word " * 2000))
    bot.telegram.latency = 0.2
    await bot.ask(QUESTION)
    admin.config_set("maxmemory", 1)
    try:
        await until(lambda: len(bot.texts()) == 3)
    finally:
        admin.config_set("maxmemory", "256mb")
    await bot.idle()
    assert " ".join(bot.texts()).split() == ["word"] * 2000


async def test_the_owner_hears_once_that_redis_is_down(bot):
    await bot.ask("/start")
    await bot.idle()
    admin = bot.deployment.admin
    admin.execute_command("ACL", "SETUSER", "gateway", "off")
    admin.client_kill_filter(user="gateway")
    try:
        await until(lambda: bot.clock.advance(30) or len(bot.texts()) > 1)
    finally:
        admin.execute_command("ACL", "SETUSER", "gateway", "on")
    assert ["Redis is down" in text for text in bot.texts()] == [False, True]
