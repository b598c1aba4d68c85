from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.cognition.core.weaver import LIGHT_TOKENS, Weaver
from shared.messages.base import OWNER, Person
from shared.messages.soul import Character, Context, PastTurn
from shared.tiers import Tier

NOW = datetime(2027, 1, 2, tzinfo=UTC)
texts = st.builds(
    lambda piece, times: piece * times, st.text("a 字\n", max_size=8), st.integers(0, 900)
)
contexts = st.builds(
    Context,
    character=st.builds(Character, name=st.just("Name"), chapter_zero=texts, style=texts),
    events=st.lists(texts, max_size=3).map(tuple),
    growth=texts,
    thread=st.lists(st.builds(PastTurn, at=st.just(NOW), said=texts, reply=texts), max_size=5).map(
        tuple
    ),
)


@pytest.mark.parametrize(
    ("minutes_ago", "tier", "life"),
    [
        ((3, 2, 1), Tier.STANDARD, "5m"),
        ((20,), Tier.STANDARD, "5m"),
        ((60, 40, 20), Tier.STANDARD, "1h"),
        ((60, 31, 30, 2, 1), Tier.STANDARD, "1h"),
        ((60, 40, 20), Tier.DEEP, None),
        ((130, 110, 90), Tier.STANDARD, None),
    ],
)
def test_the_system_is_cached_for_as_long_as_is_likely_to_pay(minutes_ago, tier, life):
    thread = [PastTurn(at=NOW - timedelta(minutes=n), said="?", reply="!") for n in minutes_ago]
    weaver = Weaver(Context(character=Character(), thread=thread), Person(id=OWNER), NOW, True)
    control = weaver.weave(tier, "hello").request()["system"][0].get("cache_control")
    assert (control and control.get("ttl", "5m")) == life


@given(contexts, texts)
def test_every_layer_keeps_to_its_budget_and_the_name_survives(context, name):
    weaver = Weaver(context, Person(id=OWNER, name=name), NOW, remembers=True)
    assert all(layer.tokens <= layer.budget for layer in weaver.report().layers)
    assert weaver.weave(Tier.LIGHT, "good morning").tokens <= LIGHT_TOKENS
    for tier in Tier:
        prompt = weaver.weave(tier, "hello")
        assert "Your name is Name." in prompt.system
        messages = prompt.request()["messages"]
        assert all(block["text"].strip() for message in messages for block in message["content"])
