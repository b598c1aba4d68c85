"""The daily cap, the turn's cap and the owner's say over them."""

import asyncio
import json
from datetime import UTC, date, datetime, timedelta

from shared.messages.spend import RaiseCap, Refusal, ResetCap
from shared.profile import PROFILE_KEY
from tests.bench.claude import Say
from tests.bench.waiting import until
from tests.egress.rig import OPUS, SONNET, costing, refusal

OVER_BUDGET = (402, Refusal.BUDGET)


async def test_the_last_cents_buy_a_shorter_answer_and_then_nothing(egress):
    await egress.spend(4.98)
    await egress.spend(0.015)
    assert 1000 < egress.claude.requests[1].body["max_tokens"] < 2000
    assert await refusal(egress.ask()) == OVER_BUDGET
    assert len(egress.claude.requests) == 2


async def test_a_turn_cannot_pass_its_own_cap_and_others_go_on(egress):
    await egress.spend(0.095, ticket := egress.ticket(cap_usd=0.1))
    await egress.ask()
    assert await refusal(egress.ask(ticket)) == (402, Refusal.TURN_CAP)


async def test_fifty_chats_at_once_are_all_answered_in_full(egress):
    egress.claude.always = Say("one two three", pace=0.01)
    await asyncio.gather(*(egress.ask(model=OPUS, max_tokens=32_000) for _ in range(50)))
    assert [request.body["max_tokens"] for request in egress.claude.requests] == [32_000] * 50


def at_full_length(request):
    usage = {"output_tokens": request.body["max_tokens"]}
    return Say("one two three", pace=0.05, usage=usage)


async def test_parallel_calls_at_full_length_stay_under_the_daily_cap(egress):
    egress.claude.always = at_full_length
    await asyncio.gather(*(egress.ask(model=OPUS) for _ in range(30)), return_exceptions=True)
    assert 4.97 < await egress.spent() <= 5


async def test_parallel_calls_at_full_length_stay_under_the_turns_cap(egress):
    egress.claude.always, ticket = at_full_length, egress.ticket(cap_usd=0.5)
    await asyncio.gather(*(egress.ask(ticket) for _ in range(10)), return_exceptions=True)
    assert 0.48 < await egress.spent() <= 0.5


async def test_a_waiting_call_is_not_overtaken_and_frees_its_place_when_it_leaves(egress):
    egress.set_profile(daily_budget_usd=0.45)
    first, release = await egress.begin(costing(0.01))
    dear = asyncio.create_task(egress.ask(ticket := egress.ticket(), model=OPUS))
    await egress.ask(max_tokens=50)
    later = asyncio.create_task(egress.ask())
    await egress.ask(max_tokens=50)
    await egress.ask(max_tokens=50)
    assert len(egress.claude.requests) == 4
    egress.close_ticket(ticket)
    assert await refusal(dear) == (403, Refusal.NO_TICKET)
    await later
    release.set()
    await first


async def test_a_free_model_answers_with_no_budget_at_all(rig):
    free = json.dumps({SONNET: {"input": 0, "output": 0}})
    await rig.start(METABOT_PRICES=free, METABOT_DAILY_BUDGET_USD="0")
    await rig.ask()
    assert await refusal(rig.ask(model=OPUS)) == OVER_BUDGET


async def test_a_raise_lasts_for_its_day_and_can_be_taken_back(egress):
    await egress.spend(5)
    today = (await egress.report()).day
    assert (await egress.command(RaiseCap(day=today - timedelta(1), to_usd=9))).cap_usd == 5
    for to_usd in (10, 10, 7):
        assert (await egress.command(RaiseCap(day=today, to_usd=to_usd))).cap_usd == 10
    await egress.deployment.restart()
    await egress.ask()
    assert (await egress.command(ResetCap())).cap_usd == 5
    assert await refusal(egress.ask()) == OVER_BUDGET
    await egress.command(RaiseCap(day=today, to_usd=10))
    egress.deployment.clock.advance(24 * 3600)
    assert (await egress.report()).cap_usd == 5


async def test_the_day_ends_at_the_owners_midnight(egress):
    egress.set_profile(timezone="America/Los_Angeles")
    egress.deployment.clock.set(datetime(2030, 1, 10, 23, tzinfo=UTC))
    await egress.spend(5)
    egress.deployment.clock.set(datetime(2030, 1, 11, 7, 50, tzinfo=UTC))
    assert await refusal(egress.ask()) == OVER_BUDGET
    egress.deployment.clock.advance(601)
    await egress.ask()
    report = await egress.report()
    assert report.day == date(2030, 1, 11)
    assert [line.name for line in report.by_day] == ["2030-01-11", "2030-01-10"]


async def test_a_restart_with_the_profile_wiped_lifts_no_cap(egress):
    egress.set_profile(daily_budget_usd=1)
    await egress.spend(1)
    egress.deployment.admin.delete(PROFILE_KEY)
    await egress.deployment.restart()
    assert await refusal(egress.ask()) == OVER_BUDGET


async def test_the_owner_is_warned_once_for_each_day_and_cap(egress):
    notices = await egress.listen_for_notices()
    await egress.spend(3.9)
    await egress.spend(0.2)
    await until(lambda: notices)
    await egress.deployment.restart()
    await egress.spend(0.1)
    await egress.command(RaiseCap(day=(await egress.report()).day, to_usd=10))
    await egress.spend(4)
    await until(lambda: len(notices) >= 2)
    egress.deployment.clock.advance(24 * 3600)
    await egress.spend(4.5)
    await until(lambda: len(notices) >= 3)
    figures = ["$4.10 of today's $5.00", "$8.20 of today's $10.00", "$4.50 of today's $5.00"]
    for notice, expected in zip(notices, figures, strict=True):
        assert expected in notice.text
        assert "/budget" in notice.text
    assert len({notice.id for notice in notices}) == 3
