"""The rules of the caps, for any prices, prompts and amounts."""

from hypothesis import given
from hypothesis import strategies as st

from services.egress.allowance import Funds, Grant, Need, Wait, decide
from services.egress.prices import BUILT_IN, Rate, Tokens
from shared.messages.spend import Refusal

ROUNDING = 1e-9


@st.composite
def needs(draw):
    rate = draw(st.sampled_from([*BUILT_IN.values(), Rate(0, 3, 0), Rate(3, 0, 0)]))
    kind = draw(st.sampled_from(["input", "cache_write_5m", "cache_write_1h"]))
    likely = draw(st.integers(1, 150_000))
    largest = likely * draw(st.integers(1, 4))
    max_tokens = draw(st.sampled_from([20, 1000, 1001, 16_000, 32_000]))
    return Need(rate, Tokens(**{kind: likely}), Tokens(**{kind: largest}), max_tokens)


dollars = st.integers(-10, 500).map(lambda cents: cents / 100)
funds = st.builds(Funds, dollars, st.just(0) | dollars.map(abs))


@given(needs(), funds, funds, st.booleans())
def test_a_call_is_refused_only_if_an_ordinary_answer_is_too_dear(need, day, turn, queued):
    ordinary = need.rate.cost(need.likely_prompt.with_output(min(need.max_tokens, 1000)))
    verdict = decide(need, day, turn, queued=queued)
    assert (verdict is Refusal.BUDGET) == (ordinary > day.left)
    assert (verdict is Refusal.TURN_CAP) == (day.left >= ordinary > turn.left)


@given(needs(), dollars, dollars)
def test_alone_a_call_never_waits_and_gets_all_that_is_affordable(need, day, turn):
    def cost(tokens):
        return need.rate.cost(need.likely_prompt.with_output(tokens))

    verdict, left = decide(need, Funds(day), Funds(turn)), min(day, turn)
    assert not isinstance(verdict, Wait)
    if isinstance(verdict, Grant):
        assert min(need.max_tokens, 1000) <= verdict.max_tokens <= need.max_tokens
        assert cost(verdict.max_tokens) <= left + ROUNDING
        assert verdict.max_tokens == need.max_tokens or cost(verdict.max_tokens + 2) > left


@given(needs(), funds, funds, st.booleans())
def test_other_calls_delay_a_call_and_change_nothing_else(need, day, turn, queued):
    verdict = decide(need, day, turn, queued=queued)
    assert isinstance(verdict, Wait) or verdict == decide(need, Funds(day.left), Funds(turn.left))


@given(st.lists(needs(), min_size=2, max_size=20), dollars, dollars)
def test_parallel_calls_at_their_worst_stay_under_both_caps(calls, day, turn):
    reserved, worst = 0, []
    for need in calls:
        verdict = decide(need, Funds(day, reserved), Funds(turn, reserved))
        if isinstance(verdict, Grant):
            reserved += verdict.reserved_usd
            worst.append(min(need.worst_usd(verdict.max_tokens), turn))
    assert len(worst) < 2 or sum(worst) <= min(day, turn) + ROUNDING


def test_only_small_calls_pass_one_that_waits():
    prompt, plenty = Tokens(input=500), Funds(5)
    router = Need(BUILT_IN["claude-haiku-5-5"], prompt, prompt, 50)
    answer = Need(BUILT_IN["claude-sonnet-5-6"], prompt, prompt, 16_000)
    assert isinstance(decide(router, plenty, plenty, queued=True), Grant)
    assert isinstance(decide(answer, plenty, plenty, queued=True), Wait)
    assert decide(answer, plenty, Funds(0.2, reserved=0.1)) == Wait(holds_the_queue=False)
