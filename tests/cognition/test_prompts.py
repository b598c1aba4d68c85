"""What the model is told. A feature may add to it, and may take nothing away."""

import asyncio

import pytest

from shared.messages.soul import Context, Fact, GetContext, Passage, PastTurn, Relationship
from shared.tiers import Tier
from shared.tokens import estimate_tokens
from tests.cognition.rig.bot import A_GUEST, CHARACTER, THE_OWNER
from tests.cognition.rig.loop import START
from tests.cognition.rig.model import say

THREAD = (PastTurn(at=START, said="I baked bread.", reply="Was it rye?"),)


@pytest.mark.parametrize("tier", Tier)
def test_every_tier_knows_who_it_is_and_what_was_just_said(bot, tier):
    bot.knows(thread=THREAD)
    bot.ask("It was spelt", pinned=tier)

    assert bot.model.calls, "no call had Chapter 0 in its system prompt"
    call = bot.model.calls[0]
    for part in (CHARACTER.name, *CHARACTER.values, THE_OWNER.name):
        assert part in call.system
    (asker, said), (answerer, reply), (speaker, new) = call.messages[-3:]
    assert (asker, answerer, speaker) == ("user", "assistant", "user")
    assert "I baked bread." in said
    assert "Was it rye?" in reply
    assert "It was spelt" in new


@pytest.mark.parametrize("tier", [Tier.STANDARD, Tier.DEEP])
def test_memories_are_recalled_for_the_message_and_reach_the_model(bot, tier):
    bot.knows(
        relationship=Relationship(
            facts=(Fact(number=1, at=START, text="Vegan.", source="person"),)
        ),
        recalled=(Passage(record="1", at=START, speaker="Odile", text="My cat is Miso."),),
        events=("Learned to whistle.",),
    )
    answer = bot.ask("What is my cat called?", pinned=tier)

    question = bot.sent(GetContext)[0]
    assert question.ticket == answer.ticket
    assert "my cat" in question.text
    for part in ("Vegan.", "My cat is Miso.", "Learned to whistle."):
        assert part in bot.model.calls[0].text


def test_a_guest_is_not_taken_for_the_owner(bot):
    bot.ask("Who am I?")
    bot.ask("Who am I?", person=A_GUEST)

    system = bot.model.calls[-1].system
    assert "a guest of your owner" in system
    assert THE_OWNER.name not in system


def test_small_talk_stays_cheap_however_long_the_thread(bot):
    bot.knows(thread=THREAD * 500)
    bot.ask("hi")

    assert estimate_tokens(bot.model.calls[0].text) < 1500


def test_the_prompt_starts_alike_from_turn_to_turn_so_that_the_cache_hits(bot):
    bot.knows(thread=THREAD)
    bot.ask("Why is the sky blue?")
    bot.run(asyncio.sleep(61))
    bot.ask("Why is the grass green?")

    def cached(call):
        marked = [i for i, block in enumerate(call.body["system"]) if "cache_control" in block]
        return call.body["tools"], call.body["system"][: marked[0] + 1]

    assert cached(bot.model.calls[0]) == cached(bot.model.calls[-1])


def test_each_turn_asks_anew_who_the_bot_is(bot):
    bot.ask("Who are you?")
    bot.replies[GetContext] = Context(character=CHARACTER.model_copy(update={"name": "Renamed"}))
    bot.ask("Who are you?")

    assert "Renamed" in bot.model.calls[-1].system


def test_with_soulstore_down_it_answers_in_character_and_says_so(bot):
    bot.model.script(say("Still here."))
    usual = bot.ask("Where were we?").remark
    bot.replies.clear()
    answer = bot.ask("Where were we?")

    assert "Still here." in answer.text
    assert answer.remark not in ("", usual)
    assert CHARACTER.name in bot.model.calls[-1].system
