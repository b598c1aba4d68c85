"""MCP, against a real server built with the SDK."""

from datetime import timedelta

import pytest
from redis.exceptions import ResponseError

from shared.messages.base import Chat, Person
from shared.messages.mcp import (
    CALL_SECONDS,
    LIST_SECONDS,
    CallMcpTool,
    DecideMcpCall,
    Listing,
    ListMcpTools,
    Stage,
)
from shared.messages.soul import Done
from shared.standing import STANDING_KEY, Level, Posted, Standing
from shared.streams import COGNITION, MCP_COMMANDS, MCP_REQUESTS
from shared.tasks import side_task
from shared.tickets import Ticket, new_id, ticket_key
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude_steps import Call, Say
from tests.bench.mcp_server import TOKEN, notes_server
from tests.bench.waiting import until


@pytest.fixture
async def notes():
    async with notes_server() as server:
        yield server


@pytest.fixture
async def bot(notes, unstarted):
    await unstarted.start(
        MCP_SERVERS=f'notes {notes.url} token={TOKEN} about="my notes"\n'
        f"locked {notes.url} token=a-wrong-token\n"
        "dead http://127.0.0.1:1/mcp"
    )
    return unstarted


def use(tool, kit="notes", **arguments):
    return Call("use_tool", {"kit": f"mcp_{kit}", "tool": tool, "arguments": arguments})


async def asks_to_add(bot, text, *then):
    bot.claude.script(use("add", text=text), *then)
    return await bot.ask("? Please add that note")


async def presses(bot, label, hoping_for):
    bot.telegram.tap(OWNER, label)
    await bot.hears(hoping_for)


async def test_the_owner_reads_at_once_and_writes_on_a_button(bot, notes):
    assert await bot.ask("? Why is ice slippery?", GUEST)
    assert "mcp_" not in bot.prompt
    assert await bot.ask("? Why is ice slippery?")
    assert "mcp_notes: my notes" in bot.prompt
    assert notes.requests == 0

    report = await bot.ask("/mcp")
    assert "notes answers, with 3 tools.\nRead-only: read, dump\nI ask you first: add" in report
    assert "locked refuses the credentials" in report
    assert "dead cannot be reached" in report

    opening = Call("open_kit", {"kit": "mcp_notes"})
    bot.claude.script(opening, use("read", "dead"), use("read"), Say("None yet."))
    assert await bot.ask("? What is in my notes?") == "None yet."
    assert "Add a note." in bot.prompt
    assert "dead cannot be reached" in bot.prompt
    assert "[] for [secret] at [secret]\n[image/png, about 300 bytes" in bot.prompt

    question = await asks_to_add(bot, "milk 牛奶\u202e", Say("It is noted."))
    assert "add on the MCP server notes" in question
    assert question.endswith('{\n  "text": "milk 牛奶\\u202e"\n}')
    await until(lambda: any("your approval" in d.text for d in bot.telegram.drafts(OWNER)))
    button = bot.telegram.buttons(OWNER)["Allow once"]
    bot.telegram.press(GUEST, *button, chat=OWNER)
    await until(lambda: not bot.telegram.pending)
    assert "notes answers" in await bot.ask("/mcp")
    assert notes.notes == []
    await presses(bot, "Allow once", "It is noted.")
    assert "Added as number 1." in bot.prompt

    await asks_to_add(bot, "milk 牛奶\u202e", Say("As you wish."))
    await presses(bot, "Decline", "As you wish.")
    assert "The owner declined" in bot.prompt

    await asks_to_add(bot, "eggs", Say("You were away."))
    bot.clock.advance(241)
    await bot.hears("You were away.")
    assert "Too late" in await bot.tap("Allow once")

    await asks_to_add(bot, "ham")
    await bot.ask("/stop")
    assert "Too late" in await bot.tap("Allow once")
    assert notes.notes == ["milk 牛奶\u202e"]


class Worker:
    """Speaks to egress as a worker could, whatever its code."""

    def __init__(self, bot, runtime):
        self.bot, self.bus, self.redis = bot, runtime.bus, bot.deployment.admin

    def ticket(self, person="owner", chat=OWNER, **fields):
        ticket = Ticket(
            id=new_id(),
            person=Person(id=person),
            chat=Chat(id=chat),
            purpose="chat",
            cap_usd=1,
            deadline=self.bot.clock.now() + timedelta(hours=1),
            **fields,
        )
        self.redis.set(ticket_key(ticket.id), ticket.model_dump_json())
        return ticket.id

    def guardian_says(self, level):
        posted = Posted(standing=Standing(level=level), serial=new_id())
        self.redis.set(STANDING_KEY, posted.model_dump_json())

    async def listing(self, ticket):
        request = ListMcpTools(ticket=ticket, server="notes")
        return await self.bus.ask(MCP_REQUESTS, request, Listing, 20)

    async def call(self, ticket, tool, call_id="1", **arguments):
        call = CallMcpTool(
            ticket=ticket, id=call_id, server="notes", tool=tool, arguments=arguments
        )
        return await self.bus.ask(MCP_REQUESTS, call, Stage, 20)

    async def gets_a_yes(self, ticket, text):
        assert (await self.call(ticket, "add", text=text)).name == "asked"
        await self.bot.hears(f'"{text}"')
        _, button = self.bot.telegram.buttons(OWNER)["Allow once"]
        assert await self.bot.tap("Allow once") == "Allowed, this once."
        return button


@pytest.fixture
async def worker(bot):
    await bot.ask("/start")
    return Worker(bot, await bot.deployment.connect(COGNITION))


async def test_egress_holds_each_call_to_its_ticket_and_its_button(bot, notes, worker):
    worker.guardian_says(Level.EMERGENCY)
    assert "not open" in (await worker.call(worker.ticket(), "read")).text
    worker.guardian_says(Level.NORMAL)
    for ticket in (worker.ticket(str(GUEST), GUEST), worker.ticket(chat=-5), "closed"):
        assert "not open" in (await worker.listing(ticket)).problem
        assert "not open" in (await worker.call(ticket, "read")).text
    assert notes.requests == 0

    routine = worker.ticket(background=True)
    assert [tool.name for tool in (await worker.listing(routine)).tools] == ["read", "dump"]
    assert (await worker.call(routine, "add", text="tea")).name == "failed"
    assert await worker.call(routine, "read") == await worker.call(routine, "read")
    assert notes.reads == 1

    turn = worker.ticket(occasion="a")
    assert "cut off: the whole has 99,000" in (await worker.call(turn, "dump", size=99_000)).text
    assert "most that can be shown" in (await worker.call(turn, "add", text="x" * 13_000)).text
    with pytest.raises(ResponseError, match=r"permission|EXECABORT"):
        await worker.bus.publish(MCP_COMMANDS, DecideMcpCall(call="any", approve=True))
    button = await worker.gets_a_yes(turn, "tea")
    assert (await worker.call(turn, "add", text="gin")).name == "asked"
    for ticket in (turn, worker.ticket(occasion="a")):
        assert (await worker.call(ticket, "add", text="tea")).text == "Added as number 1."

    again = DecideMcpCall(call=button.partition(":")[2], approve=True)
    done = await bot.deployment.runtimes["gateway"].bus.ask(MCP_COMMANDS, again, Done)
    assert "already" in done.refusal

    await bot.hears('"gin"')
    await bot.tap("Allow once")
    notes.may_finish.clear()
    async with side_task(worker.call(turn, "add", text="gin")) as call:
        await until(lambda: "gin" in notes.notes)
        await bot.deployment.stop("egress")
        await bot.deployment.start("egress")
        assert "may or may not have taken effect" in (await call).text

    await worker.gets_a_yes(turn, "rum")
    async with side_task(worker.call(turn, "add", text="rum")):
        await until(lambda: "rum" in notes.notes and notes.cancelled == 1)
        worker.redis.delete(ticket_key(turn))
        await until(lambda: notes.cancelled == 2)
    assert notes.notes == ["tea", "gin", "rum"]
    assert sum("May I use" in text for text in bot.texts()) == 3
    stored = (worker.redis.get(key) for key in worker.redis.keys("egress:mcp:*"))
    assert not any(TOKEN.encode() in each or notes.url.encode() in each for each in stored)


@pytest.mark.soak
async def test_another_worker_takes_over_the_wait_and_asks_nothing_again(bot, notes):
    await asks_to_add(bot, "milk", use("add", text="milk"), Say("It is noted."))
    await bot.deployment.stop("cognition")
    await bot.deployment.start("cognition-2")
    await until(lambda: len(bot.claude.answers) == 2)
    await presses(bot, "Allow once", "It is noted.")
    assert notes.notes == ["milk"]
    assert sum("May I use" in text for text in bot.texts()) == 1


@pytest.mark.soak
async def test_a_server_that_floods_stalls_or_moves_is_reported(bot, notes, worker):
    turn = worker.ticket()
    assert "more than 8 MB" in (await worker.call(turn, "dump", size=9 * 2**20)).text

    await worker.gets_a_yes(turn, "tea")
    notes.may_finish.clear()
    async with side_task(worker.call(turn, "add", text="tea")) as call:
        await until(lambda: notes.notes)
        bot.clock.advance(CALL_SECONDS)
        assert "did not answer in time. It may or may not" in (await call).text

    notes.is_silent, before = True, notes.requests
    bot.telegram.say(OWNER, "/mcp")
    await until(lambda: notes.requests >= before + 2)
    bot.claude.script(Say("Because of water."))
    assert await bot.ask("? Why is ice slippery?") == "Because of water."
    bot.clock.advance(LIST_SECONDS)
    await bot.hears("notes did not answer in time")

    async with notes_server() as other:
        notes.is_silent, notes.moved_to = False, other.url
        assert "notes redirects elsewhere" in await bot.ask("/mcp")
        assert other.requests == 0
