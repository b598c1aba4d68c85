from hypothesis import given, settings
from hypothesis import strategies as st

from services.cognition.routing.rules import Undecided, route, without_signal
from shared.tiers import Route, Tier

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)

FRAGMENTS = [
    "hi",
    "ok",
    "thanks",
    "yes",
    "why",
    "debug",
    "好",
    "嗎",
    "~",
    "?",
    "/",
    " ",
    "\n",
    "👍",
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8), max_size=6).map("".join)
turns = st.lists(texts, min_size=1, max_size=3)
tiers = st.none() | st.sampled_from(Tier)


def may_go_light(verdict):
    if isinstance(verdict, Undecided):
        return verdict.may_be_small_talk
    return verdict.tier is Tier.LIGHT


@quick
@given(texts)
def test_only_a_marker_is_ever_dropped(text):
    rest = without_signal(text)

    assert text.endswith(rest)
    assert text.removesuffix(rest).strip() in ("", "~", "～", "?", "？")
    assert bool(rest.strip()) == bool(text.strip())


@quick
@given(turns, tiers, tiers)
def test_a_tilde_anywhere_in_the_turn_means_deep(turn, pinned, previous):
    assert route([*turn, "~ think"], pinned=pinned, previous=previous).tier is Tier.DEEP


@quick
@given(turns, st.sampled_from(Tier), tiers)
def test_a_pin_always_decides(turn, pinned, previous):
    assert isinstance(route(turn, pinned=pinned, previous=previous), Route)


@quick
@given(turns, tiers)
def test_the_order_of_messages_does_not_change_the_tier(turn, previous):
    one, other = (route(order, pinned=None, previous=previous) for order in (turn, turn[::-1]))

    assert getattr(one, "tier", one) == getattr(other, "tier", other)


@quick
@given(texts, st.sampled_from("?？؟"), tiers)
def test_a_question_mark_rules_out_small_talk(text, mark, previous):
    assert not may_go_light(route([text + mark], pinned=None, previous=previous))


@quick
@given(turns, tiers)
def test_a_go_ahead_keeps_the_whole_turn_off_light(turn, previous):
    assert not may_go_light(route([*turn, "yes, do it"], pinned=None, previous=previous))
