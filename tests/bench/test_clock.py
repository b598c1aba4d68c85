import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.bench.clock import MovableClock
from tests.bench.waiting import until

START = datetime(2030, 1, 1, tzinfo=UTC)


async def test_a_jump_wakes_only_the_sleepers_that_became_due():
    clock = MovableClock(START)
    hour = asyncio.create_task(clock.sleep(3600))
    day = asyncio.create_task(clock.sleep_until(START + timedelta(days=1)))
    await clock.sleep(0)

    clock.advance(3600)
    await until(hour.done)
    assert not day.done()

    clock.set(START + timedelta(days=1))
    await until(day.done)


async def test_waiting_in_vain_says_for_what():
    with pytest.raises(AssertionError, match="a miracle"):
        await until(lambda: False, timeout=0, what="a miracle")
