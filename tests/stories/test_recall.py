import asyncio
import json
from contextlib import closing
from datetime import UTC, datetime

from benchmarks.history import write_history
from services.soulstore.custody import Custody
from services.soulstore.memory import context
from services.soulstore.memory.chat_export import import_chat
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Call, Say


async def test_an_earlier_thread_is_recalled_only_when_it_matters_and_only_for_its_owner(bot):
    await bot.ask("?週五晚上帶妹妹去看牙醫")
    await bot.ask("/new")
    await bot.ask("?Why is ice slippery?")
    assert "週五" not in bot.prompt
    await bot.ask("?妹妹什麼時候看牙醫", GUEST)
    assert "週五" not in bot.prompt
    for question in ("?牙醫", "?妹妹什麼時候看牙醫"):
        await bot.ask(question)
        assert "週五" in bot.prompt


async def test_what_the_thread_holds_is_sent_once(bot):
    await bot.ask("?My locker code is 4711")
    await bot.ask("?What is my locker code?")
    assert bot.prompt.count("?My locker code") == 1


async def test_the_tool_dates_a_turn_that_the_thread_shows_undated(bot):
    bot.clock.set(datetime(2027, 3, 12, 9, tzinfo=UTC))
    await bot.ask("?I took the antibiotic just now")
    await bot.idle()
    bot.clock.advance(3 * 24 * 3600)
    bot.claude.script(Call("recall", {"words": "antibiotic"}), Say("Three days ago."))
    await bot.ask("?Which day was that?")
    first, *_, result = bot.claude.answers[-1].body["messages"]
    assert "antibiotic" in first["content"][0]["text"]
    assert result["content"][0]["content"].startswith("[Fri 2027-03-12]\nUser7001: ?I took")


async def test_a_running_bot_recalls_an_imported_chat(bot, tmp_path):
    said = {"id": 1, "date": "2023-05-08T12:00:00", "from_id": f"user{OWNER}"}
    file = tmp_path / "result.json"
    file.write_text(json.dumps({"id": 2, "messages": [said | {"text": "My kayak is orange"}]}))

    def take():
        with closing(Custody(bot.soul, bot.clock)) as custody:
            import_chat(custody, file, str(OWNER), lambda *_: None)

    await asyncio.to_thread(take)
    await bot.ask("?What colour is my kayak?")
    assert "My kayak is orange" in bot.prompt
    assert "2023-05-08" in bot.prompt


async def test_nothing_of_a_long_past_comes_with_a_message_about_something_else(unstarted):
    bot = unstarted
    write_history(bot.soul, days=30, turns=300)
    await bot.start()
    await bot.ask("/remember The stale pipeline at work needs a complete overhaul before winter")
    await crowd_out_facts(bot)
    await bot.ask("?Explain why croissants become stale quicker under refrigeration")
    assert "Conversation memory" not in bot.prompt
    await bot.ask("?What was that about the pipeline?")
    assert "complete overhaul" in bot.prompt


async def test_neither_an_earlier_copy_nor_a_fact_repeats_the_thread(bot):
    await bot.ask("?My locker code is 4711")
    await bot.ask("/new")
    bot.claude.script(Call("remember", {"fact": "Their locker opens with 4711."}), Say("Noted."))
    await bot.ask("?My locker code is 4711")
    await crowd_out_facts(bot)
    await bot.ask("?What is my locker code?")
    assert "User7001: ?My locker code" not in bot.prompt
    assert "locker opens" not in bot.prompt
    await bot.ask("/new")
    await bot.ask("?What is my locker code?")
    assert "User7001: ?My locker code" in bot.prompt
    assert "locker opens" in bot.prompt


async def crowd_out_facts(bot):
    """So that older ones are no longer in every prompt."""
    for number in range(7):
        await bot.ask(f"/remember {number} {'filler ' * 40}")


async def test_small_talk_waits_for_no_search(bot, monkeypatch):
    cues, for_turn = [], context.for_turn

    def noted(soul, ticket, text, settings):
        cues.append(text)
        return for_turn(soul, ticket, text, settings)

    monkeypatch.setattr(context, "for_turn", noted)
    for text in ("Good morning!", "?Merry Christmas", "Where is my bike?"):
        await bot.ask(text)
    assert cues == ["", "Merry Christmas", "Where is my bike?"]
