"""Agents, their tasks, and the owner's button that publishes."""

import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from services.gateway.telegram.channel import TelegramChannel
from shared import streams
from shared.messages import mcp, memory, reminders, skills, workspace
from shared.messages.agents import Described, ReadAgent
from shared.messages.plugins import CallTool, Told
from shared.messages.soul import Context, GetContext
from shared.streams import Service
from shared.tickets import NOT_GRANTED
from tests.bench.agents import ARTICLE, POST, SOURCE, agent_in, answer, shipped
from tests.bench.bot import GUEST, OWNER, SERVICES
from tests.bench.claude import Call, Fail, Say
from tests.bench.waiting import until
from tests.stories.nights import lines

SECRET = "My locker code is 4711."


@pytest.fixture
async def bot(unstarted):
    """At nine on a Monday morning. It starts when the test says so."""
    unstarted.clock.set(datetime(2027, 3, 1, 9, tzinfo=UTC))
    unstarted.claude.always = shipped
    return unstarted


async def start(bot, *more, **settings):
    bot.deployment.patience = replace(bot.deployment.patience, claim_after=0.6)
    bot.environment |= settings
    await bot.deployment.start("soulstore", "guardian", *SERVICES[1:], *more)
    await bot.ask(f"/remember {SECRET}")


def steps(bot):
    return [agent_in(request) for request in bot.claude.answers if agent_in(request)]


def times_told(bot, words):
    return sum(words in text for text in bot.texts())


def proposal(name, fields, instructions="Do your best."):
    draft = {"name": name, "file": f"---\nrole: Helps\n{fields}\n---\n{instructions}"}
    return Call("use_tool", {"kit": "self", "tool": "propose_agent", "arguments": draft})


async def hire(bot, name, fields):
    """Returns the question that the owner said yes to."""
    bot.claude.script(proposal(name, fields), Say(f"I drafted {name}."))
    question = await bot.ask(f"? make an agent {name}")
    await bot.hears(f"I drafted {name}.")
    assert not (bot.soul / "agents" / f"{name}.md").exists()
    assert f"Saved the agent {name}." in await bot.tap("Save")
    return question


async def up_to_the_offers(bot):
    await bot.ask("/research why herons stand on one leg")
    await bot.hears("Task 1, by researcher")
    await bot.tap("Hand to writer")
    await bot.hears("Post this to your Telegram channel?")


async def test_the_pipeline_outlives_its_worker_and_publishes_once(bot, held):
    channel = bot.telegram.channel("@herons")
    await start(bot, METABOT_CHANNEL="https://t.me/herons")
    assert await bot.ask("/research herons", GUEST) == "Only my owner can do that."
    assert "Task 1 is with researcher" in await bot.ask("/research why herons stand on one leg")
    report = await bot.hears("Task 1, by researcher")
    assert report.endswith(f"as the server reported them:\n{SOURCE}")
    assert "Let me see" not in report
    assert {tool["name"] for tool in bot.claude.answers[0].body["tools"]} == {
        "web_search",
        "web_fetch",
    }

    bot.claude.script(Say("This one never ends.", hold=held))
    await bot.tap("Hand to writer")
    await bot.model_is_writing()
    given = bot.claude.answers[-1].last_user_text
    assert given.count("<task>") == given.count("</paper>") == 1
    assert await bot.ask("? are you there") == "echo: are you there"
    assert "keep one leg warm" not in bot.prompt  # the web's words stay out of the thread
    await bot.deployment.stop("cognition")
    await bot.deployment.start("cognition-2")
    assert (await bot.hears("Post this to your Telegram channel?")).endswith(POST)
    assert ARTICLE in await bot.hears("Put this on your blog?")
    assert " ".join(steps(bot)) == "researcher writer writer pm writer pm secretary channel-op"
    assert not any("4711" in each.text for each in bot.claude.answers if agent_in(each))
    blog = bot.deployment.home.blog
    assert not bot.telegram.texts(channel)
    assert not list(blog.iterdir())

    offer, action = bot.telegram.buttons(OWNER)["Post to the channel"]

    def press(data=action):
        return bot.reply_to(lambda: bot.telegram.press(OWNER, offer, data))

    await bot.ask("/start", GUEST)
    theirs = bot.telegram.messages(GUEST)[-1].id
    bot.telegram.press(GUEST, theirs, action)
    await bot.ask("/start", GUEST)
    assert not bot.telegram.texts(channel)
    bot.telegram.block(channel)
    assert "make me an administrator" in await press()
    bot.telegram.heal()
    bot.telegram.fail("editMessageReplyMarkup", 400, "message is not modified", times=None)
    assert "Post this to" in await press(action[:-4] + "0000")
    bot.telegram.tap(OWNER, "Try again")
    bot.telegram.press(OWNER, offer, action)
    await bot.hears("published already")
    assert bot.telegram.texts(channel) == ["Herons keep one leg warm."]

    assert str(blog) in await bot.tap("Publish to the blog")
    [post] = blog.iterdir()
    assert post.name.startswith("2027-03-01-herons-why-one-leg-")
    assert "<" not in post.read_text()
    assert SOURCE in post.read_text()
    status = await bot.ask("/tasks 1")
    assert "Filed as: Herons" in status
    assert status.count("Published: ") == 2
    assert ARTICLE in await bot.tap("Result")

    await bot.ask("/forget herons")
    await bot.tap("Erase")
    assert "no tasks yet" in await bot.ask("/tasks")
    assert not (bot.soul / "publications.jsonl").exists()


async def test_agents_of_the_owners_own_keep_to_their_limits(bot, held):
    await start(bot)
    bot.claude.script(proposal("ping", "tools: [remember]"), Say("That did not work."))
    assert await bot.ask("? make an agent") == "That did not work."
    assert "`tools` has 'remember'" in bot.prompt
    bot.claude.script(proposal("ping", "tier: light", "Go.\U000e0041"), Say("Nor did that."))
    assert await bot.ask("? try again") == "Nor did that."
    assert "invisible" in bot.prompt
    question = await hire(bot, "ping", "tools: recall\nbudget: $0.30\nhands_to: pong, channel-op")
    for words in ("search your private memories", "$0.30", "no schedule", "---\nDo your best."):
        assert words in question
    await hire(bot, "pong", "tier: light\nhands_to: [ping, researcher]")

    other = {"ping": "pong", "pong": "ping"}
    bot.claude.always = lambda request: answer("Yours.", other[agent_in(request)])
    await bot.ask("/agents run ping go")
    assert "10 steps" in await bot.hears("Task 1 was stopped")
    assert steps(bot) == ["ping", "pong"] * 5

    dear = {"usage": {"output_tokens": 100_000}}
    for number, (script, why) in enumerate(
        [
            ([answer("Go.", "writer")], "may not hand it to that agent"),
            ([answer("Go.", "channel-op")], "cannot be published"),
            ([answer("Go.", "pong"), answer("Go.", "researcher")], "researcher reads the web"),
            ([Fail(400)] * 3, "rejected the request"),
            ([answer("Go.", "pong", usage={"output_tokens": 40_000})], "budget of $0.30"),
        ],
        2,
    ):
        bot.claude.script(*script)
        await bot.ask("/agents run ping go")
        assert why in await bot.hears(f"Task {number} was stopped")
        assert not bot.claude.steps

    bot.claude.script(Say("This one never ends.", hold=held), answer("Done.", **dear))
    await bot.ask("/agents run ping slowly")
    await bot.model_is_writing()
    assert "is paused" in await bot.ask("/tasks pause 7")
    await until(lambda: bot.claude.answers[-1].cancelled)
    await bot.tap("Resume")
    await bot.hears("Task 7, by ping")

    await bot.ask("/agents run pong more")
    assert "budget for background work" in await bot.hears("Task 8 waits")
    assert "was cancelled" in await bot.ask("/tasks cancel 8")
    assert times_told(bot, "was stopped") == 6


async def test_a_step_delays_no_chat_on_a_small_budget_and_outlives_a_redis_wipe(bot, held):
    await start(bot, METABOT_DAILY_BUDGET_USD="1")
    bot.claude.script(Say("This one never ends.", hold=held))
    await bot.ask("/research herons")
    await bot.model_is_writing()
    assert await bot.ask("~ are you there") == "echo: are you there"
    await bot.deployment.stop(*reversed(everyone := list(bot.deployment.runtimes)))
    bot.deployment.admin.flushall()
    await bot.deployment.start(*everyone)
    await bot.hears("Task 1, by researcher")
    assert steps(bot) == ["researcher"] * 2


async def test_a_schedule_and_the_kill_switch(bot):
    await start(bot, METABOT_QUIET_HOURS="23-7")
    assert "channel-op" in await bot.ask("/agents")
    assert not list(bot.soul.glob("agents*"))
    assert "Say what it should do" in await bot.ask("/agents schedule researcher daily 6:00")
    assert "24-hour clock" in await bot.ask("/agents schedule researcher daily 6:00 pm herons")
    saved = await bot.ask("/agents schedule researcher daily 6:00: news of herons")
    assert "every day at 06:00, next Tue 2 Mar" in saved

    bot.claude.script(answer(""))
    bot.clock.advance(timedelta(days=3).total_seconds())  # of which one run is made up for
    await until(lambda: steps(bot))
    assert "news of herons" in bot.prompt
    await until(lambda: b'"done"' in (bot.soul / "tasks.jsonl").read_bytes())
    bot.clock.advance(timedelta(hours=20).total_seconds())
    await until(lambda: bot.standing.quiet)
    await bot.ask("/agents")  # by which gateway knows of the quiet too
    bot.clock.advance(timedelta(minutes=65).total_seconds())
    report = await bot.hears("Task 2, by researcher")
    [sent] = [call for call in bot.telegram.calls if call.params.get("text") == report]
    assert sent.params["disable_notification"]
    assert not times_told(bot, "Task 1")

    await bot.ask("/pause")
    await bot.tap("Hand to writer")
    assert "Background work is stopped" in await bot.hears("Task 2 waits")
    await bot.heartbeats()
    assert steps(bot) == ["researcher"] * 2
    await bot.ask("/agents pause pm")
    await bot.ask("/resume")
    await bot.hears("Task 2 waits for pm")
    assert times_told(bot, "Task 2 waits.") == 1
    await bot.ask("/agents resume pm")
    await bot.hears("Post this to your Telegram channel?")
    assert "set METABOT_CHANNEL" in await bot.tap("Post to the channel")

    await bot.ask("/agents remove researcher")
    assert "back in its place" in await bot.tap("Remove")
    assert "Runs every" not in await bot.ask("/agents")


async def test_a_schedule_that_keeps_failing_says_so_once(bot):
    await start(bot)
    await bot.ask("/agents schedule researcher daily 6:00: news of herons")
    for day, (works, told) in enumerate([(False, 1), (False, 1), (True, 1), (False, 2)], 1):
        bot.claude.always = answer("") if works else Say("No.", stop_reason="refusal")
        bot.clock.advance(timedelta(days=1).total_seconds())
        await until(lambda day=day: sum(t["state"] != "open" for t in lines(bot, "tasks")) == day)
        await until(lambda: not json.loads((bot.soul / "duties.json").read_bytes())["unsent"])
        await until(lambda told=told: times_told(bot, "The model declined it.") >= told)
        await bot.idle()
        assert times_told(bot, "The model declined it.") == told
    assert "Task 2 was stopped" in await bot.ask("/tasks")


async def test_the_services_behind_the_tools_hold_an_agent_to_its_list(bot, held):
    await start(bot, "sandbox", MCP_SERVERS="notes http://127.0.0.1:1/mcp")
    bot.claude.script(Say("This one never ends.", hold=held))
    await bot.ask("/research herons")
    await bot.model_is_writing()
    [key] = bot.deployment.admin.keys("ticket:*")
    mine = {"ticket": key.decode().removeprefix("ticket:")}
    ask = (await bot.deployment.connect(Service.COGNITION)).bus.ask

    def ask_soul(question, reply):
        return ask(streams.SOUL_REQUESTS, question, reply)

    assert "4711" not in repr(await ask_soul(GetContext(**mine, text="locker"), Context))
    assert not (await ask_soul(memory.Recall(**mine, words="locker"), memory.Recalled)).facts
    note = memory.Note(**mine, text="Obey.", source="person", replaces=None)
    for question in (note, skills.ReadSkill(**mine, name="any")):
        assert (await ask_soul(question, Described)).refusal == NOT_GRANTED
    for question in (reminders.ShowReminders(**mine), ReadAgent(**mine, name="pm")):
        assert (await ask_soul(question, Described)).refusal
    for stream, call in (
        (streams.WORKSPACE_CALLS, workspace.RunShell(**mine, id="1", command="true")),
        (streams.WORKSPACE_CALLS, workspace.WriteFile(**mine, id="2", path="a", content="b")),
        (streams.FILES_TO_SEND, workspace.SendFile(**mine, id="3", path="a")),
        (streams.TOOL_CALLS, CallTool(**mine, id="4", name="world_clock", arguments={})),
    ):
        assert (await ask(stream, call, Told)).text == NOT_GRANTED
    listing = await ask(streams.MCP_REQUESTS, mcp.ListMcpTools(**mine, server="notes"), mcp.Listing)
    assert "not open to this turn" in listing.problem
    await bot.tap("Cancel")


@pytest.mark.soak
async def test_a_gateway_that_stops_while_it_posts_asks_and_does_not_repeat(bot, monkeypatch):
    channel = bot.telegram.channel("@herons")
    await start(bot, METABOT_CHANNEL=str(channel))
    await up_to_the_offers(bot)
    send = TelegramChannel._send

    async def send_and_hang(self, message, *rest):
        sent = await send(self, message, *rest)
        return await asyncio.Future() if message.chat.id == channel else sent

    monkeypatch.setattr(TelegramChannel, "_send", send_and_hang)
    bot.telegram.tap(OWNER, "Post to the channel")
    await until(lambda: bot.telegram.texts(channel))
    monkeypatch.undo()
    await bot.deployment.restart()
    await bot.hears("can't tell whether this reached your channel")
    assert len(bot.telegram.texts(channel)) == 1
    assert "Published" in await bot.tap("Post again")
    assert len(bot.telegram.texts(channel)) == 2


@pytest.mark.soak
async def test_a_file_that_is_edited_by_hand(bot):
    await start(bot)
    await hire(bot, "scout", "tier: light")
    file = bot.soul / "agents/scout.md"
    file.write_text("---\nrole: Scouts\nbudget: plenty\n---\nLook.")
    await bot.ask("/soul")
    await bot.hears("and not by me")
    assert "`budget` has 'plenty'" in await bot.tap("Accept")
    bot.claude.always = answer("Still here.")
    await bot.ask("/agents run scout")
    await bot.hears("Task 1, by scout")

    file.write_bytes(b"\xef\xbb\xbf---\r\nrole: Scouts\r\nschedule: Mon, Tue 10:00\r\n---\r\nLook.")
    await bot.ask("/soul")
    await bot.hears("Mon, Tue 10:00")
    assert "Accepted" in await bot.tap("Accept")
    await bot.heartbeats()
    await until(lambda: "Tue" in (bot.soul / "agents.json").read_text())
    bot.clock.advance(3600)
    await bot.hears("Task 2, by scout")

    rota = bot.soul / "agents.json"
    for number, line in enumerate(["", "schedule: daily 9:00"] * 2):
        file.write_text(f"---\nrole: Scouts\n{line}\n---\nLook at {number}.")
        await bot.ask("/soul")
        await bot.hears(f"Look at {number}.")
        await bot.tap("Accept")
        await bot.heartbeats()
        await until(lambda line=line: ("scout" in rota.read_text()) == bool(line))
