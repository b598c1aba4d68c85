"""The model's tools, and each way in which a reply can end."""

import asyncio

import pytest

from shared.messages.memory import Kept, Note, Recall, Recalled
from shared.messages.plugins import PLUGINS_KEY, CallTool, Catalog, Told, ToolSpec
from shared.messages.soul import Fact, PastTurn
from shared.messages.spend import Refusal
from shared.messages.turns import Answer, Obstacle
from shared.tiers import Tier
from tests.cognition.rig.bot import A_GUEST, CHARACTER
from tests.cognition.rig.loop import START
from tests.cognition.rig.model import Fail, Step, say, use

THINKING = (
    {"type": "thinking", "thinking": " Let me look.\n", "signature": "c2lnbmVk"},
    {"type": "redacted_thinking", "data": "b3BhcXVl"},
)


def result_of(step, bot):
    return bot.model.calls[-1].results[step.blocks[-1]["id"]]


@pytest.mark.parametrize("tier", [Tier.STANDARD, Tier.DEEP])
def test_it_recalls_and_remembers_on_the_turns_ticket(bot, tier):
    fact = Fact(number=3, at=START, text="Lives in Ghent.", source="person")
    bot.replies[Recall] = Recalled(passages=(), facts=(fact,))
    recall, remember = use("recall", words="lives"), use("remember", fact="Lives in Porto.")
    bot.model.script(recall, remember, say("Noted."))
    answer = bot.ask("I have moved to Porto", pinned=tier)

    assert "Noted." in answer.text
    assert {"remember", "recall"} <= bot.model.calls[0].tools
    assert "Lives in Ghent." in str(result_of(recall, bot)["content"])
    assert not result_of(remember, bot).get("is_error")
    notes = [(note.text, note.ticket) for note in bot.sent(Note)]
    assert notes.count(("Lives in Porto.", answer.ticket)) == 1


def test_a_plugins_tool_reaches_those_whom_it_is_for(bot):
    tool = ToolSpec(name="open_the_safe", summary="Opens it.", for_guests=False)
    bot.keys[PLUGINS_KEY], bot.replies[CallTool] = Catalog(tools=(tool,)), Told(text="Open.")
    bot.run(asyncio.sleep(10))
    bot.model.script(step := use(tool.name), say("Done."))

    bot.ask("Why?")
    assert "Open." in str(result_of(step, bot)["content"])
    bot.ask("Why?", person=A_GUEST)
    assert tool.name not in bot.model.calls[-1].tools


def test_calls_made_together_are_answered_together(bot):
    both = use("recall", *use("remember", fact="Has a cat.").blocks, words="cat")
    bot.model.script(both, say("Done."))
    bot.ask("Why?")

    answered = bot.model.calls[1].body["messages"][-1]["content"]
    assert {block.get("tool_use_id") for block in answered} >= {each["id"] for each in both.blocks}


@pytest.mark.parametrize(
    "step",
    [use("no_such_tool"), use("remember"), use("remember", fact="x"), use("recall", words="x")],
    ids=["unknown", "bad arguments", "refused", "no reply"],
)
def test_a_tool_that_fails_is_told_to_the_model(bot, step):
    bot.replies |= {Note: Kept(refusal="Not now."), Recall: None}
    bot.model.script(step, say("That did not work."))

    assert "That did not work." in bot.ask("Why?").text
    assert result_of(step, bot)["is_error"]


def test_thinking_goes_back_unchanged_behind_an_unchanged_prompt_and_is_not_shown(bot):
    steps = [use("recall", *THINKING, words=words) for words in ("one", "two")]
    slow = [Step(step.blocks, step.stop, pace=61) for step in steps]  # the clock moves meanwhile
    bot.model.script(*slow, say("Found it."))
    bot.ask("Why?")

    bodies = [call.body for call in bot.model.calls]
    for step, earlier, later in zip(steps, bodies[:2], bodies[1:3], strict=True):
        assert (later["system"], later["tools"]) == (earlier["system"], earlier["tools"])
        sent_back = {"role": "assistant", "content": list(step.blocks)}
        assert later["messages"][:-1] == [*earlier["messages"], sent_back]
    assert "Let me look." not in str(bot.bus.sent)


def test_what_was_said_before_a_tool_stays_in_the_answer(bot):
    bot.model.script(use("recall", *say("One moment.").blocks, words="x"), say("Found it."))
    text = bot.ask("Why?").text

    assert text.index("One moment.") < text.index("Found it.")


def test_a_model_that_would_use_tools_for_ever_is_made_to_answer(bot):
    bot.model.script(lambda call: use("recall", words="more") if call.tools else say("Enough."))

    assert "Enough." in bot.ask("Why?").text
    assert 3 < len(bot.model.calls) <= 100


def test_a_turn_ends_even_if_the_model_never_does(bot):
    bot.model.script(say("And so on.", stop="pause_turn"))
    answer = bot.ask("Why?")

    assert 1 < len(bot.model.calls) <= 100
    assert answer.remark


def test_a_refusal_shows_none_of_its_text_and_runs_no_tool(bot):
    blocks = use("remember", *say("Here is how").blocks, fact="Refused.").blocks
    bot.model.script(Step(blocks, "refusal"))

    assert bot.ask("Why?").obstacle is Obstacle.REFUSED
    assert "Refused." not in [note.text for note in bot.sent(Note)]


def test_an_answer_that_is_cut_off_is_kept_and_says_so(bot):
    bot.model.script(say("Whole."), say("The first half", stop="max_tokens"))
    usual, answer = bot.ask("Why?").remark, bot.ask("Why?")

    assert "The first half" in answer.text
    assert answer.remark not in ("", usual)


@pytest.mark.parametrize(
    "mishap",
    [Fail(529), say("A false start", stop=None), Step((), "end_turn")],
    ids=["overloaded", "broke off", "empty"],
)
def test_a_mishap_is_tried_again_and_leaves_no_trace(bot, mishap):
    bot.model.script(mishap, say("Second try."))
    text = bot.ask("Why?").text

    assert "Second try." in text
    assert "false start" not in text


@pytest.mark.parametrize(
    ("step", "obstacle"),
    [
        (Fail(402, Refusal.BUDGET), Obstacle.BUDGET),
        (Fail(402, Refusal.TURN_CAP), Obstacle.TURN_CAP),
        (Fail(403, Refusal.HALTED), Obstacle.HALTED),
        (Fail(401), Obstacle.BAD_KEY),
        (Fail(529), Obstacle.UNAVAILABLE),
        (Fail(413), Obstacle.TOO_LONG),
        (Step((), "end_turn"), Obstacle.EMPTY),
    ],
)
def test_an_obstacle_is_named_to_gateway(bot, step, obstacle):
    bot.model.script(step)

    assert bot.ask("Why?").obstacle is obstacle
    assert len(bot.model.calls) <= 20


def test_a_prompt_that_is_too_long_loses_its_thread_and_keeps_the_identity(bot):
    bot.knows(thread=(PastTurn(at=START, said="Old news.", reply="Indeed."),) * 8)
    bot.model.script(lambda call: Fail(413) if len(call.messages) > 5 else say("It fits."))

    assert isinstance(bot.ask("Why?"), Answer)
    assert CHARACTER.name in bot.model.calls[-1].system
