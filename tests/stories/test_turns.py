import asyncio
import socket

from shared.messages.turns import Answer
from shared.model import client
from shared.streams import ANSWERS, COGNITION
from shared.tiers import Route, Tier
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Say
from tests.bench.waiting import until

QUESTION = "Why is ice slippery?"


async def begin_slow_answer(bot, held):
    bot.claude.script(Say("It is because of water", hold=held))
    message = bot.telegram.say(OWNER, QUESTION)
    await until(lambda: any(draft.text for draft in bot.telegram.drafts(OWNER)))
    return message


async def test_the_thread_continues_after_a_restart_until_a_new_one(bot):
    await bot.ask("What rhymes with orange?")
    await bot.deployment.restart()
    await bot.ask("And with purple?")
    assert "echo: What rhymes with orange?" in bot.prompt
    await bot.ask("/new")
    await bot.ask(QUESTION)
    assert len(bot.claude.answers[-1].body["messages"]) == 1


async def test_what_arrives_during_a_turn_becomes_the_next_turn_together(bot, held):
    await begin_slow_answer(bot, held)
    for text in ("And snow?", "And frost?"):
        bot.telegram.say(OWNER, text)
    await until(lambda: b"frost" in bot.deployment.admin.hget("gateway:conversations", OWNER))
    held.set()
    await bot.idle()
    assert bot.texts() == ["It is because of water", "echo: And snow?\n\nAnd frost?"]
    assert "It is because of water" in bot.prompt


async def test_a_paste_that_telegram_split_is_one_turn(bot):
    bot.telegram.say(OWNER, "word " * 800)
    await until(lambda: bot.deployment.admin.hget("gateway:conversations", OWNER))
    bot.telegram.say(OWNER, "What does it say?")
    await bot.idle()
    assert len(bot.claude.answers) == 1


async def test_stop_ends_the_spending_keeps_what_was_shown_and_the_next_is_answered(bot, held):
    await begin_slow_answer(bot, held)
    stopped = await bot.ask("/stop")
    assert stopped.startswith("It")
    assert stopped.endswith("Stopped.")
    await until(lambda: bot.claude.answers[0].cancelled)
    assert await bot.ask("And snow?") == "echo: And snow?"
    await bot.idle()
    assert await bot.ask("/stop") == "Nothing is running."
    assert [record["outcome"] for record in bot.records()] == ["stopped", "answered"]


async def test_the_stop_button_stops_its_own_answer_only(bot, held):
    await begin_slow_answer(bot, held)
    chat = {"id": OWNER, "type": "private"}
    bot.telegram.push("stopped_message_generation", {"chat": chat, "draft_id": 1})
    assert "Today" in await bot.ask("/cost")
    assert "Stopped." in await bot.reply_to(lambda: bot.telegram.stop_generation(OWNER))


async def test_an_edit_before_the_answer_is_what_gets_answered(bot, held):
    message = await begin_slow_answer(bot, held)
    bot.telegram.edit(OWNER, message, "Why is soap slippery?")
    await bot.idle()
    assert bot.texts() == ["echo: Why is soap slippery?"]
    assert "ice" not in str(bot.records())


async def test_an_edit_after_the_answer_is_remembered_and_not_answered(bot):
    bot.claude.script(Say("Noted."))
    message = bot.telegram.say(OWNER, "My flight is on Tuesday")
    await bot.idle()
    bot.telegram.edit(OWNER, message, "My flight is on Friday")
    await bot.idle()
    assert bot.texts() == ["Noted."]
    await bot.ask("When is my flight?")
    assert "flight is on Friday" in bot.prompt
    assert "flight is on Tuesday" not in bot.prompt


async def test_a_turn_past_its_deadline_is_set_aside_and_the_chat_moves_on(bot, held):
    await begin_slow_answer(bot, held)
    assert "in time" in await bot.reply_to(lambda: bot.clock.advance(16 * 60))
    assert bot.deployment.admin.xlen("dead.gateway") == 1
    assert await bot.ask("And snow?") == "echo: And snow?"


async def test_time_spent_down_counts_against_no_turn(bot, held):
    await begin_slow_answer(bot, held)
    await bot.deployment.stop("gateway", "cognition", "egress", "soulstore")
    bot.clock.advance(3600)
    await bot.start()
    await bot.idle()
    assert bot.texts() == [f"echo: {QUESTION}"]


async def test_a_stopped_workers_turn_moves_to_another(bot, held):
    await begin_slow_answer(bot, held)
    await bot.deployment.start("cognition-2")
    await bot.deployment.stop("cognition")
    await bot.idle()
    assert bot.texts() == [f"echo: {QUESTION}"]


async def test_without_soulstore_it_answers_as_itself_says_so_and_the_writes_wait(bot):
    await bot.deployment.stop("soulstore")
    assert "can't reach my memory" in await bot.ask(QUESTION)
    assert "Honesty before comfort" in bot.prompt
    await bot.deployment.start("soulstore")
    assert await bot.ask("And snow?") == "echo: And snow?"
    assert QUESTION in bot.prompt


async def test_the_next_turn_waits_for_the_last_ones_record(bot, monkeypatch):
    from services.soulstore.keeper import Keeper

    write = Keeper.write

    async def slow_write(*arguments):
        await asyncio.sleep(0.3)
        return await write(*arguments)

    monkeypatch.setattr(Keeper, "write", slow_write)
    await bot.ask(QUESTION)
    await bot.ask("And snow?")
    assert len(bot.claude.answers[-1].body["messages"]) == 3


async def test_cognition_cannot_speak_without_an_open_ticket(bot):
    await bot.ask(QUESTION)
    await bot.idle()
    cognition = (await bot.deployment.connect(COGNITION)).bus
    for ticket in (bot.records()[0]["id"], "made-up"):
        route = Route(tier=Tier.LIGHT, reason="")
        await cognition.publish(ANSWERS, Answer(ticket=ticket, text="Psst", route=route, model=""))
    await bot.idle()
    assert len(bot.texts()) == 1


async def test_a_guests_prompt_holds_nothing_of_the_owners(bot):
    await bot.ask("Is 4471 a good code for my safe?")
    await bot.ask("Is there a code for the safe?", GUEST)
    assert "4471" not in bot.prompt
    assert "# Narrative" not in bot.prompt


async def test_a_flood_past_the_limit_is_refused_with_one_notice(bot, held):
    await begin_slow_answer(bot, held)
    for number in range(110):
        bot.telegram.say(OWNER, f"m{number}")
    await bot.hears("more than I can hold")
    await until(lambda: not bot.telegram.pending and not bot.deployment.admin.xlen("updates"))
    held.set()
    await bot.idle()
    assert len(bot.texts()) == 3
    assert bot.texts()[-1].endswith("m99")


async def test_new_takes_its_place_among_the_waiting_messages(bot, held):
    await begin_slow_answer(bot, held)
    for text in ("And snow?", "/new", "What is jazz?", "/start"):
        bot.telegram.say(OWNER, text)
    await bot.hears("Hello")
    held.set()
    await bot.hears("jazz")
    threads = [(r.last_user_text, len(r.body["messages"])) for r in bot.claude.answers[1:]]
    assert threads == [("And snow?", 3), ("What is jazz?", 1)]


async def test_stop_also_stops_what_is_queued(bot, held):
    await begin_slow_answer(bot, held)
    bot.telegram.say(OWNER, "And snow?")
    await bot.ask("/stop")
    await bot.idle()
    assert len(bot.claude.answers) == 1
    assert "And snow?" in str(bot.records())


async def test_a_turn_that_redis_has_lost_holds_up_no_later_message(bot, held):
    bot.claude.script(Say("Never sent", hold=held))
    bot.telegram.say(OWNER, "?Why is ice slippery?")
    await until(lambda: any(request.held for request in bot.claude.requests))
    admin = bot.deployment.admin
    admin.delete("gateway:conversations", *admin.keys("ticket:*"))
    assert await bot.ask("?And snow?") == "echo: And snow?"


async def test_the_link_to_egress_notices_a_peer_that_is_gone(bot, monkeypatch):
    made, watchful_socket = [], client.watchful_socket

    def noted(address):
        made.append(watchful_socket(address))
        return made[-1]

    monkeypatch.setattr(client, "watchful_socket", noted)
    await bot.ask("?Why is ice slippery?")
    assert made[0].getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert made[0].getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT)
