"""What calls cost, and the files that remember it."""

import errno
import json
from datetime import date, timedelta

import pytest

from services.egress.books import DAYS_KEPT
from services.egress.day import Day, Line
from services.egress.meter import Meter
from services.egress.prices import BUILT_IN, Tokens, rate_for
from shared.messages.spend import CALL_HEADER
from tests.bench.claude import Break, Say
from tests.bench.clock import MovableClock
from tests.bench.waiting import until
from tests.egress.rig import HAIKU, REQUEST, SONNET, refusal

CACHED = {
    "input_tokens": 1000,
    "output_tokens": 2000,
    "cache_read_input_tokens": 50_000,
    "cache_creation_input_tokens": 7000,
    "cache_creation": {"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 3000},
}


async def test_cache_reads_and_writes_have_their_own_prices(egress):
    egress.claude.always = Say("hello", usage=CACHED)
    await egress.ask()
    await egress.client().messages.create(**REQUEST)
    assert await egress.spent() == pytest.approx(2 * (0.002 + 0.02 + 0.005 + 0.01 + 0.012))


def test_a_long_prompt_costs_more_even_when_it_is_cached():
    cost = BUILT_IN[HAIKU].cost
    assert cost(Tokens(cache_read=100_000, output=1000)) == pytest.approx(0.0015)
    assert cost(Tokens(cache_read=200_000, output=1000)) == pytest.approx(5 * 0.0025)


def test_a_dated_id_has_its_models_price():
    assert rate_for("claude-haiku-4-5-20251001", {}) == BUILT_IN["claude-haiku-4-5"]


async def test_cost_is_reported_by_model_and_purpose(egress):
    await egress.spend(0.5)
    await egress.spend(0.25, egress.ticket(purpose="dream"))
    await egress.ask(model=HAIKU, extra_headers={CALL_HEADER: "router"})
    await egress.ask(model=HAIKU, extra_headers={CALL_HEADER: "invented"})
    report = await egress.report()
    assert [(line.name, line.calls) for line in report.by_model] == [(SONNET, 2), (HAIKU, 2)]
    assert [line.name for line in report.by_purpose] == ["chat", "dream", "router"]
    assert report.spent_usd == pytest.approx(0.75, abs=0.001)
    assert report.guessed_prices == ()


async def test_an_unknown_model_is_charged_at_the_highest_rate(rig):
    rig.claude.models["new"] = "active"
    rig.claude.script(Say("hello", usage={"input_tokens": 1000, "output_tokens": 1000}))
    await rig.start(METABOT_STANDARD_MODEL="new")
    await rig.ask(model="new")
    report = await rig.report()
    assert (report.spent_usd, report.guessed_prices) == (pytest.approx(0.048), ("new",))


@pytest.mark.parametrize("how", ["error", "eof"])
async def test_a_broken_stream_costs_what_it_streamed(egress, how):
    egress.claude.script(Break(how, after="longer " * 500, usage={"input_tokens": 10_000}))
    async with egress.client().messages.with_streaming_response.create(
        **REQUEST, stream=True
    ) as response:
        await response.read()
    assert await egress.spent() == pytest.approx(0.02 + 0.01)


@pytest.mark.parametrize(("seconds", "usd"), [(100, 0.08), (3000, 0.16)])
async def test_hidden_thinking_is_charged_by_its_time_up_to_max_tokens(egress, seconds, usd):
    egress.claude.script(
        Break("stall", after=[{"type": "thinking", "thinking": "", "signature": "s"}])
    )
    async with egress.stream() as stream:
        async for event in stream:
            if event.type == "content_block_start":
                egress.deployment.clock.advance(seconds)
                break
    assert await until(egress.spent) == pytest.approx(usd, rel=0.2)


def test_events_that_make_no_sense_leave_the_estimate():
    meter = Meter(MovableClock(), Tokens(input=70), max_tokens=100)
    meter.read_events(b'data: [DONE]\ndata: 5\ndata: {"type": "message_delta", "usage": null}')
    assert meter.tokens() == Tokens(input=70)


async def test_a_full_disk_stops_paid_calls_and_loses_nothing(egress, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("services.egress.books.replace_file", no_space)
        await egress.spend(1)
        assert await egress.spent() == pytest.approx(1)
        assert await refusal(egress.ask()) == (503, "api_error")
        health = egress.deployment.home.health("egress")
        egress.deployment.runtimes["egress"].report_health()
        assert "No space left" in health.read_text()
    await until(lambda: any(egress.deployment.home.egress.glob("2*.json")))
    await egress.deployment.restart()
    await egress.spend(1)
    assert await egress.spent() == pytest.approx(2)


async def test_a_damaged_file_is_kept_and_stops_nothing(rig):
    path = rig.deployment.home.egress / f"{rig.deployment.clock.now().date()}.json"
    path.write_text('{"version": 1, "li')
    await rig.start()
    await rig.spend(1)
    assert await rig.spent() == pytest.approx(1)
    assert path.with_suffix(".damaged").read_text() == '{"version": 1, "li'
    assert json.loads(path.read_text())["version"] == 1


async def test_old_days_are_pruned_and_a_month_is_reported(rig):
    folder = rig.deployment.home.egress
    day = Day(lines=[Line(model=SONNET, purpose="chat", usd=1)]).model_dump_json()
    for age in range(DAYS_KEPT + 50):
        (folder / f"{date(2020, 1, 1) - timedelta(age)}.json").write_text(day)
    await rig.start()
    report = await rig.report()
    assert (len(report.by_day), report.by_day[0].name) == (30, "2020-01-01")
    assert len(list(folder.glob("2*.json"))) == DAYS_KEPT
