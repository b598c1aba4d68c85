"""Egress as a process: its log, SIGTERM and SIGKILL."""

import asyncio
import sys

import anthropic
import pytest

from tests.bench.claude import API_KEY, Say
from tests.bench.waiting import until
from tests.egress.rig import OPUS, costing


@pytest.fixture
async def process(rig):
    await rig.prepare(METABOT_INSTANCE="egress", METABOT_LIGHT_MODEL="unpriced")
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "services.egress"),
        env=rig.deployment.environment,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        await until(rig.deployment.home.health("egress").exists, timeout=60)
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def test_sigterm_lets_a_call_finish_and_the_log_holds_no_words(rig, process):
    messages = [{"role": "user", "content": "a private matter"}]
    slowly = costing(0.5, pace=0.3)
    call, release = await rig.begin(slowly, ticket := rig.ticket(), messages=messages)
    process.terminate()
    log = (await process.stderr.readuntil(b"draining")).decode()
    release.set()
    assert (await call).stop_reason == "end_turn"
    log += (await process.stderr.read()).decode()
    assert await process.wait() == 0

    (line,) = (line for line in log.splitlines() if "event=call" in line)
    assert {f"turn={ticket}", "status=200", "output=1", "usd=0.5"} <= set(line.split())
    assert log.count("METABOT_PRICES") == 1
    assert not any(secret in log for secret in ("private", "three four", API_KEY))
    await rig.deployment.start("egress")
    assert await rig.spent() == pytest.approx(0.5)


async def test_a_call_in_flight_at_a_kill_is_charged_fairly_and_once(rig, process):
    call, _ = await rig.begin(Say("one two three"), model=OPUS, max_tokens=32_000)
    await until(lambda: any(rig.deployment.home.egress.glob("2*.json")))
    process.kill()
    with pytest.raises(anthropic.APIConnectionError):
        await call
    await process.wait()
    await rig.deployment.start("egress")
    await rig.spend(1)
    await rig.deployment.restart()
    assert await rig.spent() == pytest.approx(1.02, abs=0.001)


async def test_a_call_that_outlasts_the_drain_is_cut_and_charged(egress):
    call, _ = await egress.begin(costing(0.5))
    await egress.deployment.restart()
    with pytest.raises(anthropic.APIConnectionError):
        await call
    assert await egress.spent() == pytest.approx(0.5, abs=0.001)
