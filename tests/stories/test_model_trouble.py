import asyncio

import pytest
from pydantic import BaseModel

from shared.model.toolbox import Tool
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Break, Call, Fail, Say
from tests.bench.waiting import until

QUESTION = "Why is ice slippery?"
ECHO = f"echo: {QUESTION}"


async def test_whatever_may_pass_is_tried_again_and_leaves_no_trace(bot, monkeypatch):
    troubles = [
        Fail(529),
        Fail(500),
        Fail(429, retry_after=1),
        *map(Break, ("error", "cut", "eof")),
    ]
    for trouble in [*troubles, Say(""), Say("bad", stop_reason="schema_enforcement_failed")]:
        bot.claude.script(trouble)
        assert await bot.ask(QUESTION) == ECHO, trouble
        assert not bot.claude.steps


async def test_a_stream_that_stalls_is_tried_again(unstarted, monkeypatch):
    monkeypatch.setattr("shared.model.client.SILENCE_SECONDS", 1)
    await unstarted.start()
    unstarted.claude.script(Break("stall"))
    assert await unstarted.ask(QUESTION) == ECHO


async def test_every_other_ending_is_a_plain_message(bot):
    for steps, words in [
        ([Say("half of", stop_reason="max_tokens")], "half of\n\nThe answer reached its length"),
        ([Say("half of", stop_reason="model_context_window_exceeded")], "length limit"),
        ([Say("forbidden words", stop_reason="refusal")], "declined"),
        ([Say(""), Say("")], "no answer"),
        ([Say("one", stop_reason="pause_turn"), Say("two")], "one\n\ntwo"),
        ([Say("until", stop_reason="stop_sequence")], "until"),
        ([Fail(400)], "rejected"),
        ([Break("cut")] * 3, "kept breaking off"),
    ]:
        bot.claude.script(*steps)
        assert words in await bot.ask(QUESTION)
    assert "forbidden" not in str(bot.texts()) + bot.prompt


async def test_a_refused_message_leaves_the_thread(bot):
    bot.claude.script(Say("no", stop_reason="refusal"))
    await bot.ask("Something dreadful?")
    await bot.ask(QUESTION)
    assert len(bot.claude.answers[-1].body["messages"]) == 1


async def test_continue_sees_where_a_very_long_answer_ended(bot):
    bot.claude.script(Say("word " * 6000 + "finally", stop_reason="max_tokens"))
    await bot.ask(QUESTION)
    await bot.idle()
    await bot.ask("continue")
    assert "word finally" in bot.prompt


async def test_a_small_window_gets_a_shorter_thread(bot):
    bot.expects_refusals = True
    bot.claude.script(*[Say("word " * 600)] * 3)
    for _ in range(3):
        await bot.ask(QUESTION)
    bot.claude.context_limit = 2000
    assert await bot.ask(QUESTION) == ECHO
    bot.claude.context_limit = 10
    assert "more than the model can read" in await bot.ask(QUESTION)


@pytest.mark.parametrize(
    ("trouble", "fix"),
    [
        (Fail(402, "billing_error"), "Billing"),
        (Fail(400, message="Your credit balance is too low"), "Billing"),
        (Fail(401), "ANTHROPIC_API_KEY"),
        (Fail(404), "METABOT_STANDARD_MODEL"),
        (Fail(529), "overloaded"),
    ],
)
async def test_lasting_trouble_is_told_once_with_its_fix_and_resumes_by_itself(bot, trouble, fix):
    bot.claude.always = trouble
    assert fix in await bot.ask(QUESTION)
    await bot.idle()
    calls = len(bot.claude.answers)
    bot.clock.advance(31)
    await until(lambda: len(bot.claude.answers) > calls)
    await bot.idle()
    assert len(bot.claude.answers) == 2 * calls <= 10

    bot.claude.always = None
    assert await bot.reply_to(lambda: bot.clock.advance(61)) == ECHO
    assert len(bot.texts()) == 2


async def test_a_guests_trouble_reaches_the_owner_and_the_next_turn_knows(bot):
    await bot.ask("/start")
    bot.claude.always = Fail(401)
    assert "ANTHROPIC" not in await bot.ask(QUESTION, GUEST)
    await bot.hears("ANTHROPIC_API_KEY")
    await bot.idle()
    bot.claude.always = None
    await bot.ask("What did you just say?")
    assert "refuses my key" in bot.prompt


async def test_waiting_ends_on_stop_or_after_too_long(bot):
    bot.claude.always = Fail(401)
    await bot.ask(QUESTION)
    assert await bot.ask("/stop") == "Stopped."
    await bot.ask(QUESTION)
    assert "gave up" in await bot.reply_to(lambda: bot.clock.advance(37 * 3600))


async def test_without_a_key_it_says_how_to_add_one_and_commands_work(unstarted, monkeypatch):
    monkeypatch.setattr(
        "services.egress.upstream.ANTHROPIC_URL", unstarted.environment["ANTHROPIC_BASE_URL"]
    )
    await unstarted.start(ANTHROPIC_API_KEY="")
    assert "ANTHROPIC_BASE_URL at a local server" in await unstarted.ask(QUESTION)
    assert "Today" in await unstarted.ask("/cost")
    assert unstarted.claude.requests == []


class Word(BaseModel):
    word: str


@pytest.fixture
def tool_runs(monkeypatch):
    runs = []

    async def run(arguments, _use):
        runs.append(arguments.word)
        if arguments.word == "slow":
            try:
                await asyncio.sleep(60)
            finally:
                runs.append("ended")
        return {"a": "alpha", "b": "beta"}[arguments.word]

    look = Tool("look", "Look.", Word, run)
    monkeypatch.setattr("services.cognition.core.permissions.RECALL", look)
    return runs


async def test_the_tool_loop_returns_thinking_unchanged_and_stores_none(bot, tool_runs):
    also = [("look", {"word": "b"}), ("look", {"word": "?"}), ("look", {}), ("nothing", {})]
    bot.claude.script(Call("look", {"word": "a"}, text="Looking.", also=also), Say("Found."))
    assert await bot.ask(QUESTION) == "Looking.\n\nFound."
    results = bot.claude.answers[-1].body["messages"][-1]["content"]
    assert [result["content"] for result in results] == [
        "alpha",
        "beta",
        "The tool failed.",
        "word: Field required",
        "There is no such tool.",
    ]
    await bot.ask(QUESTION)
    assert "A tool will help" not in bot.prompt


async def test_a_model_that_never_stops_calling_tools_is_stopped(bot, tool_runs):
    bot.claude.always = lambda request: (
        Say("Enough.") if request.body.get("tool_choice") else Call("look", {"word": "a"})
    )
    assert await bot.ask(QUESTION) == "Enough."
    assert len(tool_runs) == 11


async def test_stop_kills_a_running_tool(bot, tool_runs):
    bot.claude.script(Call("look", {"word": "slow"}))
    bot.telegram.say(OWNER, QUESTION)
    await until(lambda: tool_runs)
    assert await bot.ask("/stop") == "Stopped."
    await until(lambda: "ended" in tool_runs)
    assert await bot.ask(QUESTION) == ECHO
