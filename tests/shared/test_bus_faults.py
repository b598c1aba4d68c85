"""Faults that show only under load or on a broken network."""

import asyncio
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from types import SimpleNamespace

from shared.bus import Delivery
from shared.messages.base import Chat
from shared.messages.chat import Outgoing
from shared.messages.turns import DescribeContext, ForTicket
from shared.streams import COGNITION, GATEWAY, OUTBOX, TURNS
from tests.bench.waiting import until


async def test_what_a_dead_connection_was_given_is_not_overtaken(deployment):
    deployment.patience = replace(deployment.patience, sweep_every=60)
    admin, bus, got = deployment.admin, (await deployment.connect(GATEWAY)).bus, []

    async def handle(message: Outgoing, _: Delivery):
        got.append(message.text)

    def readers():
        return [each for each in admin.client_list() if "b" in each["flags"]]

    bus.subscribe(OUTBOX, handle)
    async with bus.consuming():
        await bus.publish(OUTBOX, Outgoing(chat=Chat(id=1), text="first"))
        await until(lambda: got)
        for reader in await until(readers):
            admin.client_kill_filter(_id=reader["id"])
        await bus.publish(OUTBOX, Outgoing(chat=Chat(id=1), text="second"))
        assert admin.xreadgroup("gateway", "gateway", {"outbox": ">"})
        await bus.publish(OUTBOX, Outgoing(chat=Chat(id=1), text="third"))
        await until(lambda: "third" in got)
    assert got == ["first", "second", "third"]


@asynccontextmanager
async def slow_link(deployment):
    """Gateway's bus, on a link that holds up the next reply with `link.delays` in it."""
    link = SimpleNamespace(delays=None, is_back=asyncio.Event())

    async def carry(reader, writer, *, are_replies):
        with closing(writer):
            while chunk := await reader.read(2**16):
                if are_replies and link.delays and link.delays in chunk:
                    link.delays = None
                    await link.is_back.wait()
                writer.write(chunk)

    async def relay(reader, writer):
        replies, commands = await asyncio.open_connection("127.0.0.1", deployment.redis.port)
        await asyncio.gather(
            carry(reader, commands, are_replies=False), carry(replies, writer, are_replies=True)
        )

    with closing(await asyncio.start_server(relay, "127.0.0.1", 0)) as server:
        port = server.sockets[0].getsockname()[1]
        deployment.environment["METABOT_REDIS_URL"] = f"redis://127.0.0.1:{port}"
        yield (await deployment.connect(GATEWAY)).bus, link


async def test_a_read_that_was_only_late_is_not_handled_again(deployment):
    got = []

    async def handle(message: Outgoing, _: Delivery):
        got.append(message.text)

    async with slow_link(deployment) as (bus, link):
        bus.subscribe(OUTBOX, handle)
        link.delays = b"delayed"
        async with bus.consuming():
            await bus.publish(OUTBOX, Outgoing(chat=Chat(id=1), text="delayed"))
            await until(lambda: bus.handled)
            link.is_back.set()
            await bus.publish(OUTBOX, Outgoing(chat=Chat(id=1), text="next"))
            await until(lambda: "next" in got)
    assert got == ["delayed", "next"]


async def test_a_start_outlasts_a_redis_that_stalls(deployment):
    got = []

    async def handle(message: Outgoing, _: Delivery):
        got.append(message.text)

    async with slow_link(deployment) as (bus, link):
        bus.subscribe(OUTBOX, handle)
        link.delays = b"PONG"
        async with bus.consuming():
            assert link.delays is None
            link.is_back.set()
            await bus.publish(OUTBOX, Outgoing(chat=Chat(id=1), text="afterwards"))
            await until(lambda: got)
            assert not bus.dead_consumers()


async def test_a_dead_workers_turn_goes_ahead_of_the_backlog(deployment):
    admin, taken, finish = deployment.admin, [], asyncio.Event()
    gateway, worker = [(await deployment.connect(each)).bus for each in (GATEWAY, COGNITION)]

    async def handle(message: ForTicket, _: Delivery):
        taken.append(message.ticket)
        await finish.wait()

    def sweeps():
        return admin.info("commandstats").get("cmdstat_xpending", {}).get("calls", 0)

    worker.subscribe(TURNS, handle, limit=1)
    async with worker.consuming():
        for ticket in ("slow", "orphan", "later"):
            await gateway.publish(TURNS, DescribeContext(ticket=ticket))
        await until(lambda: taken)
        ((_, ((orphan, _),)),) = admin.xreadgroup("cognition", "dead", {"turns": ">"}, count=1)
        admin.xclaim("turns", "cognition", "dead", 0, [orphan], idle=60_000)
        before = sweeps()
        await until(lambda: sweeps() > before + 1)
        finish.set()
        await until(lambda: len(taken) == 3)
    assert taken == ["slow", "orphan", "later"]
