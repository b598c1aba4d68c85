import asyncio

import pytest

from shared.bus import Delivery, NoReply, TryLater
from shared.messages.base import Chat
from shared.messages.chat import Outgoing
from shared.messages.soul import Done
from shared.messages.turns import DescribeContext, ForTicket
from shared.streams import COGNITION, GATEWAY, OUTBOX, TURNS
from tests.bench.waiting import until


def outgoing(text, chat=1):
    return Outgoing(chat=Chat(id=chat), text=text)


@pytest.fixture
async def bus(deployment):
    return (await deployment.connect(GATEWAY)).bus


async def test_what_was_sent_before_the_first_start_arrives_and_is_trimmed(bus, deployment):
    got = []

    async def handle(message: Outgoing, _: Delivery):
        got.append(message.text)

    await bus.publish(OUTBOX, outgoing("early"))
    bus.subscribe(OUTBOX, handle)
    async with bus.consuming():
        await until(lambda: got and not deployment.admin.xlen("outbox"))
    assert got == ["early"]


async def test_a_waiting_lane_keeps_its_order_and_holds_up_no_other(bus):
    got, open_again = [], asyncio.Event()

    async def handle(message: Outgoing, _: Delivery):
        if message.text == "a1" and not open_again.is_set():
            raise TryLater
        got.append(message.text)

    bus.subscribe(OUTBOX, handle)
    async with bus.consuming():
        for text, chat in [("a1", 1), ("a2", 1), ("b1", 2)]:
            await bus.publish(OUTBOX, outgoing(text, chat))
        await until(lambda: got)
        open_again.set()
        await until(lambda: len(got) == 3)
    assert got == ["b1", "a1", "a2"]


async def test_poison_is_set_aside_its_sender_told_and_the_lane_moves_on(bus, deployment):
    got = []

    async def handle(message: Outgoing, _: Delivery):
        if message.text == "poison":
            raise KeyError
        got.append(message.text)

    def farewell(message, transaction):
        transaction.publish(OUTBOX, outgoing("sorry"))

    bus.subscribe(OUTBOX, handle, farewell=farewell)
    async with bus.consuming():
        deployment.admin.xadd("outbox", {"not": "a message"})
        await bus.publish(OUTBOX, outgoing("poison"))
        await bus.publish(OUTBOX, outgoing("next"))
        await until(lambda: len(got) == 2)
    assert got == ["next", "sorry"]
    reasons = [letter[b"reason"] for _, letter in deployment.admin.xrange("dead.gateway")]
    assert reasons == [b"malformed", b"KeyError"]


async def test_a_handler_that_fails_after_its_transaction_does_not_run_again(bus, deployment):
    runs = []

    async def handle(message: Outgoing, delivery: Delivery):
        runs.append(message.text)
        async with delivery.transaction():
            pass
        if message.text == "first":
            raise KeyError

    bus.subscribe(OUTBOX, handle)
    async with bus.consuming():
        await bus.publish(OUTBOX, outgoing("first"))
        await bus.publish(OUTBOX, outgoing("second"))
        await until(lambda: "second" in runs)
    assert runs == ["first", "second"]


async def test_unfinished_work_comes_first_after_a_restart_unless_it_keeps_killing(bus, deployment):
    admin, got = deployment.admin, []

    async def handle(message: Outgoing, _: Delivery):
        got.append(message.text)

    admin.xgroup_create("outbox", "gateway", "0", mkstream=True)
    for text in ("fatal", "behind it"):
        await bus.publish(OUTBOX, outgoing(text))
    admin.xreadgroup("gateway", "gateway", {"outbox": ">"})
    entries = [entry for entry, _ in admin.xrange("outbox")]
    admin.xclaim("outbox", "gateway", "gateway", 0, entries, retrycount=8)
    await bus.publish(OUTBOX, outgoing("new"))
    bus.subscribe(OUTBOX, handle)
    async with bus.consuming():
        await until(lambda: len(got) == 2)
    assert got == ["behind it", "new"]
    assert admin.xlen("dead.gateway") == 1


async def test_a_dead_workers_message_moves_and_a_slow_workers_stays(bus, deployment):
    admin, taken, finish = deployment.admin, [], asyncio.Event()

    async def handle(message: ForTicket, _: Delivery):
        taken.append(message.ticket)
        await finish.wait()

    one, two = [(await deployment.connect(COGNITION, name)).bus for name in ("one", "two")]
    one.subscribe(TURNS, handle, limit=1)
    two.subscribe(TURNS, handle)
    async with one.consuming():
        await bus.publish(TURNS, DescribeContext(ticket="slow"))
        await until(lambda: taken)
        await bus.publish(TURNS, DescribeContext(ticket="orphan"))
        assert admin.xreadgroup("cognition", "dead", {"turns": ">"})  # the full worker left it
        async with two.consuming():
            await until(lambda: "orphan" in taken)
            finish.set()
    assert taken == ["slow", "orphan"]


async def test_a_question_gets_its_reply_or_no_reply(bus, deployment):
    async def handle(message: ForTicket, _: Delivery):
        return Done(refusal=message.ticket)

    with pytest.raises(NoReply):
        await bus.ask(TURNS, DescribeContext(ticket="unheard"), Done, seconds=0.1)
    worker = (await deployment.connect(COGNITION)).bus
    worker.subscribe(TURNS, handle)
    async with worker.consuming():
        assert (await bus.ask(TURNS, DescribeContext(ticket="heard"), Done)).refusal == "heard"


async def test_a_consumer_whose_stream_was_wiped_counts_as_dead(bus, deployment):
    async def handle(message: Outgoing, _: Delivery):
        pass

    bus.subscribe(OUTBOX, handle)
    async with bus.consuming():
        assert bus.dead_consumers() == []
        deployment.admin.flushall()
        await until(lambda: bus.dead_consumers() == ["outbox"])
