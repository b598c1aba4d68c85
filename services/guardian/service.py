"""Wires guardian together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from services.guardian.charts import Charts
from services.guardian.clearance import Clearance
from services.guardian.controls import Controls
from services.guardian.heartbeat import Heartbeat
from services.guardian.herald import Herald
from services.guardian.metrics import serving_metrics
from services.guardian.records import RecordBook
from services.guardian.roll_call import RollCall
from services.guardian.rollout import Rollout
from services.guardian.rules.roll import Roll
from services.guardian.schedule import Schedule
from services.guardian.status import Status
from services.guardian.witness import Witness
from shared import streams
from shared.runtime import Runtime


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    bus, book, roll = runtime.bus, RecordBook(runtime.home.guardian, runtime.clock.now()), Roll()
    runtime.checks.append(lambda: book.problem)
    herald = Herald(runtime, book)
    rollout, clearance = Rollout(runtime, herald), Clearance(runtime, herald)
    witness, roll_call = Witness(runtime, herald), RollCall(runtime, roll, herald, rollout)
    heartbeat = Heartbeat(runtime, roll, herald, witness)
    schedule, controls = Schedule(runtime, herald), Controls(runtime, roll, herald, rollout)
    status = Status(runtime, roll, herald, heartbeat, witness, clearance)

    heartbeat.recover(await runtime.local_time())
    await herald.announce()

    for stream in streams.PULSES.values():
        bus.subscribe(stream, roll_call.on_pulse, roll_call.on_overload)
    bus.subscribe(streams.ORDERS, controls.on_control, status.on_question, Charts(runtime).on_draw)
    bus.subscribe(streams.TERMINAL_QUESTIONS, status.on_question)
    bus.subscribe(
        streams.SOUL_JOBS, schedule.on_set, schedule.on_cancel, schedule.on_open, schedule.on_close
    )
    bus.subscribe(
        streams.CLEARANCES,
        clearance.on_ask,
        clearance.on_hand_back,
        clearance.on_failure,
        witness.on_gate,
        rollout.on_offer,
    )
    bus.subscribe(streams.TURN_RESULTS, rollout.on_turn)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(bus.consuming())
        for part in (roll_call, witness, heartbeat, schedule, controls, rollout):
            await stack.enter_async_context(runtime.background(part.run()))
        await stack.enter_async_context(runtime.background(rollout.run_test_turns()))
        await stack.enter_async_context(serving_metrics(status))
        yield
