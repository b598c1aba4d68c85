"""A turn, from the stream that it comes on to its outcome."""

import asyncio

import pytest

from shared.messages.soul import GetContext
from shared.messages.turns import Answer, ContextReport, DescribeContext, Obstacle, Progress
from shared.streams import TEST_TURNS, TURNS
from shared.tiers import Tier
from tests.cognition.rig.bot import A_GUEST
from tests.cognition.rig.model import Fail, say, use

LIGHT, STANDARD, DEEP = Tier
# In no language, so that no new pattern will decide them.
MAY_BE_SMALL_TALK, MAY_BE_DEEP = "zorblat", "Vemo talu rinak sopel dura"


@pytest.mark.parametrize(
    ("text", "tier"),
    [("hi", LIGHT), ("Why is the sky blue?", STANDARD), ("Debug my Python script", DEEP)],
)
def test_each_tier_answers_on_its_model_and_on_the_turns_ticket(bot, text, tier):
    bot.model.script(say("Here you are."))
    answer = bot.ask(text)

    assert "Here you are." in answer.text
    assert (answer.route.tier, answer.model) == (tier, bot.settings.model_for(tier))
    call = bot.model.calls[0]
    assert (call.body["model"], call.ticket) == (answer.model, answer.ticket)
    assert text in call.messages[-1][1]
    assert not bot.model.router_calls


def test_a_pin_and_the_previous_tier_count(bot):
    assert bot.ask("hi", pinned=DEEP).route.tier is DEEP
    assert bot.ask("yes, do it", previous=DEEP).route.tier is DEEP


def test_the_model_reads_every_message_of_the_turn_but_no_marker(bot):
    assert bot.ask("first this", "~then that").route.tier is DEEP

    text = bot.model.calls[0].messages[-1][1]
    assert text.index("first this") < text.index("then that")
    assert "~then" not in text


@pytest.mark.parametrize("text", ["", " ", "{x} %s \\ \x00 𝄞", "long " * 5000], ids=range(4))
def test_any_text_is_answered(bot, text):
    assert isinstance(bot.ask(text), Answer)
    # The API refuses a blank block.
    assert all(
        block["text"].strip() for block in bot.model.calls[0].body["messages"][-1]["content"]
    )


@pytest.mark.parametrize(("text", "tier"), [(MAY_BE_SMALL_TALK, LIGHT), (MAY_BE_DEEP, DEEP)])
def test_the_classifier_decides_what_no_pattern_does(bot, text, tier):
    bot.model.verdict = say(f'{{"tier": "{tier}"}}')
    bot.model.script(say("Slowly now.", pace=1))

    assert bot.ask(text).model == bot.settings.model_for(tier)
    assert bot.model.router_calls[0].body["model"] == bot.settings.model_for(LIGHT)


@pytest.mark.parametrize(
    "verdict",
    [say("nonsense"), say('{"tier": "best"}'), Fail(529), say('{"tier": "light"}', pace=30)],
    ids=["not JSON", "no such tier", "an error", "too slow"],
)
def test_without_the_classifier_the_turn_is_standard(bot, verdict):
    bot.model.verdict = verdict
    assert bot.ask(MAY_BE_SMALL_TALK).route.tier is STANDARD


def test_a_late_verdict_does_not_make_a_tool_run_twice(bot):
    bot.model.verdict = say('{"tier": "deep"}', pace=0.2)
    bot.model.script(use("recall", words="x"), say("Done.", pace=1))

    assert "Done." in bot.ask(MAY_BE_DEEP).text
    assert len({call.body["model"] for call in bot.model.calls}) == 1


def test_a_slow_answer_shows_as_it_grows_and_nothing_follows_it(bot):
    bot.model.script(say(" ".join(f"word{number}" for number in range(100)), pace=0.1))
    answer = bot.ask("Why?")
    bot.run(asyncio.sleep(5))

    drafts = [draft.text for draft in bot.sent(Progress) if "word0" in draft.text]
    assert 2 <= len(drafts) <= 60
    assert "word99" not in drafts[0]
    assert len(drafts[0]) < len(drafts[-1])
    assert {draft.ticket for draft in bot.sent(Progress)} == {answer.ticket}
    assert bot.sent(Progress, Answer)[-1] == answer


def test_turns_run_side_by_side_and_do_not_mix(bot):
    bot.model.script(lambda call: say(f"For {call.ticket}.", pace=10))
    turns = [bot.turn("Why is my secret safe?"), bot.turn("Why not?", person=A_GUEST)]

    async def together():
        await asyncio.gather(*(bot.bus.deliver(TURNS, turn) for turn in turns))

    bot.run(together())
    for turn in turns:
        assert [turn.ticket in outcome.text for outcome in bot.outcomes(turn)] == [True]
    first_answer = bot.bus.sent.index(bot.sent(Answer)[0])
    begun = {each.ticket for each in bot.bus.sent[:first_answer] if isinstance(each, Progress)}
    assert len(begun) == 2


def test_one_persons_turn_leaves_nothing_in_anothers(bot):
    bot.model.script(use("recall", words="marzipan"), say("It is marzipan."), say("Hello."))
    bot.ask("Why is marzipan my secret?")
    bot.ask("Why are you here?", person=A_GUEST)

    assert "marzipan" not in str(bot.model.calls[-1].body)


def test_a_closed_ticket_costs_nothing(bot):
    turn = bot.turn("Why?")
    bot.close_ticket(turn.ticket)
    bot.run(bot.bus.deliver(TURNS, turn))

    assert not bot.model.calls
    assert not bot.outcomes(turn)


def test_closing_the_ticket_stops_the_turn(bot):
    def stopped_meanwhile(call):
        bot.close_ticket(call.ticket)
        return say("Far too long to wait for.", pace=10)

    bot.model.script(stopped_meanwhile)
    turn = bot.turn("Why?")
    bot.run(bot.bus.deliver(TURNS, turn))

    assert len(bot.model.calls) == 1
    assert not bot.outcomes(turn)


def test_a_turn_that_keeps_crashing_is_given_up_aloud(bot):
    bot.replies[GetContext] = lambda _: 1 / 0
    assert bot.ask("Why?").obstacle is Obstacle.BROKEN


def test_guardians_test_turn_is_answered_to_guardian_alone(bot):
    bot.model.script(say("Alive."))
    reply = bot.run(bot.bus.deliver(TEST_TURNS, bot.turn("Are you well?")))

    assert "Alive." in Answer.model_validate_json(reply).text
    assert not bot.sent(Answer)


def test_the_context_is_described_without_the_model(bot):
    reply = bot.run(bot.bus.deliver(TURNS, DescribeContext(ticket=bot.open_ticket())))

    report = ContextReport.model_validate_json(reply)
    assert report.remembers
    assert any(layer.name == "Identity" and layer.tokens for layer in report.layers)
    assert not bot.model.calls


def test_what_people_say_stays_out_of_the_logs(bot, logs):
    bot.model.script(use("remember", fact="Likes marzipan."), say("Marzipan it is."))
    answer = bot.ask("Remember that I like marzipan")

    assert "marzipan" not in f"{logs} {answer.route.reason}".lower()
