import pytest

from shared.tokens import estimate_tokens
from tests.bench.bot import OWNER
from tests.bench.claude import Call, Say

LIGHT, STANDARD, DEEP = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
SHORT_AND_ODD = "zum Wohl"
LONG_AND_ODD = "Ich brauche heute noch einen sauberen Entwurf für unsere neue Anlage"


def model_of(bot):
    return bot.claude.answers[-1].model


async def test_patterns_and_signals_pick_the_model_without_a_classifier(bot):
    for text, model, heard in [
        ("good morning", LIGHT, None),
        ("早安", LIGHT, None),
        ("為什麼天空是藍色的？", STANDARD, None),
        ("Write a Python function that merges two sorted lists", DEEP, None),
        ("yes, do it", DEEP, None),
        ("? hello", STANDARD, "hello"),
        ("~ hello", DEEP, "hello"),
        ("/think about tea", DEEP, None),
    ]:
        assert await bot.ask(text) == f"echo: {heard or text}"
        assert model_of(bot) == model, text
    assert bot.claude.requests == bot.claude.answers


async def test_model_shows_the_last_routing_and_a_pin_lasts(bot):
    await bot.ask("thanks!")
    assert f"light ({LIGHT}), because it was a greeting" in await bot.ask("/model")
    await bot.ask("/model deep")
    await bot.deployment.restart()
    await bot.ask("thanks!")
    assert model_of(bot) == DEEP
    await bot.ask("/model auto")
    await bot.ask("thanks!")
    assert model_of(bot) == LIGHT


@pytest.mark.parametrize(
    ("verdict", "model"),
    [({"tier": "light"}, LIGHT), (Say("no idea"), STANDARD), (Say("{}", delay=60), STANDARD)],
)
async def test_the_classifier_decides_the_rest_or_falls_back_to_standard(bot, verdict, model):
    bot.claude.verdict = verdict
    await bot.ask(SHORT_AND_ODD)
    assert [request.model for request in bot.claude.requests] == [LIGHT, model]


async def test_a_longer_message_does_not_wait_for_the_classifier(bot, monkeypatch):
    monkeypatch.setattr("services.cognition.routing.classifier.DEADLINE_SECONDS", 600)
    bot.claude.verdict = Say("{}", delay=600)
    assert await bot.ask(LONG_AND_ODD) == f"echo: {LONG_AND_ODD}"


async def test_the_classifier_can_go_deep_until_the_first_word(bot):
    bot.claude.verdict = {"tier": "deep"}
    bot.claude.always = lambda request: Say("slow", delay=60) if request.model == STANDARD else None
    assert await bot.ask(LONG_AND_ODD) == f"echo: {LONG_AND_ODD}"
    assert f"deep ({DEEP}), because the classifier" in await bot.ask("/model")


async def test_two_messages_a_minute_apart_share_their_cached_prefix(bot):
    bot.claude.always = Say("word " * 600)
    for text in ("Why is ice slippery?", "Why is snow white?", "Why is rain wet?"):
        await bot.ask(text)
        bot.clock.advance(60)
    earlier, later = (request.size for request in bot.claude.answers[-2:])
    assert later.cache_read == earlier.cache_read + earlier.cache_write > earlier.system


async def test_a_long_thread_is_capped_shrinks_when_idle_and_keeps_the_identity(bot):
    bot.claude.always = Say("word " * 700)
    await bot.ask("?My locker code is 4711")
    for number in range(15):
        await bot.ask(f"What is item {number}?")
    sizes = [len(request.body["messages"]) // 2 for request in bot.claude.answers]
    assert max(sizes) == 11
    assert "4711" not in bot.prompt
    await bot.ask("?What is my locker code?")
    assert "4711" in bot.prompt
    assert "Honesty before comfort" in bot.prompt

    await bot.ask("What is item 15?")
    bot.claude.script(Say("Gladly."))
    await bot.ask("thanks!")
    light = bot.claude.answers[-1].body
    blocks = light["system"] + [block for m in light["messages"] for block in m["content"]]
    assert sum(estimate_tokens(block["text"]) for block in blocks) <= 800
    assert "item 15" in bot.prompt

    bot.clock.advance(3 * 3600)
    await bot.ask("What was the last item?")
    assert len(bot.claude.answers[-1].body["messages"]) // 2 == 2

    bot.clock.advance(8 * 3600)
    await bot.ask("And which was the first?")
    assert len(bot.claude.answers[-1].body["messages"]) // 2 == 1


async def test_a_slow_chat_keeps_its_last_hour_and_caches_only_what_it_reads_again(bot):
    bot.claude.always = Say("word " * 700)
    for number in range(8):
        bot.clock.advance(13 * 60)
        await bot.ask(f"What is item {number}?")
        await bot.idle()
    assert len(bot.claude.answers[-1].body["messages"]) // 2 == 4
    for size in (each.size for each in bot.claude.answers[-4:]):
        assert (size.cache_read, size.cache_write) == (size.tools + size.system, 0)

    bot.clock.advance(13 * 60)
    bot.claude.script(*[Call("recall", {"words": "heron"})] * 3)
    await bot.ask("What did I say of herons?")
    size = bot.claude.answers[-1].size
    assert size.cache_read > size.tools + size.system

    await bot.ask("And of cranes?")
    assert "cache_control" in bot.claude.answers[-1].body["messages"][-2]["content"][0]


async def test_context_shows_the_seven_layers_and_calls_no_model(bot):
    report = await bot.ask("/context")
    for layer in ("Identity", "Narrative", "Relationship", "Conversation memory", "Capabilities"):
        assert f"{layer}: " in report
    assert "Growth: 0 of 350" in report
    assert "Skills: 0 of 400" in report
    assert bot.claude.requests == []


async def test_the_clock_is_the_owners(unstarted):
    await unstarted.start(METABOT_TIMEZONE="Asia/Taipei")
    unstarted.telegram.say(OWNER, "What time is it?")
    await unstarted.idle()
    assert "Asia/Taipei" in unstarted.prompt
    assert "Asia/Taipei" not in unstarted.claude.answers[-1].system
