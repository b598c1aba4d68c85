from dataclasses import replace

import pytest

from services.gateway.commands import COMMANDS
from shared import built_in
from shared.messages.base import Chat, Person
from shared.messages.plugins import PLUGINS_KEY, CallTool, Catalog, RunCommand, Told
from shared.releases import Overlay, Release
from shared.shell import stock_id
from shared.streams import COGNITION, GATEWAY, PLUGIN_COMMANDS, TOOL_CALLS
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Call, Say
from tests.bench.waiting import until
from tests.stories.plugging import COUNTER, Plugins, menu, saying, tools_offered

UNAVAILABLE = "That plugin is not available now."


@pytest.fixture
def plugins(unstarted, monkeypatch):
    plugins = Plugins(unstarted)
    plugins.count_jobs(monkeypatch)
    return plugins


def test_the_reserved_names_are_the_built_in_ones():
    assert {command.name for command in COMMANDS} == built_in.COMMANDS


async def test_every_built_in_tool_is_reserved(guarded):
    await guarded.ask("? what can you do")
    assert {tool["name"] for tool in guarded.claude.answers[-1].body["tools"]} <= built_in.TOOLS


async def test_a_file_loads_reloads_and_unloads_while_the_bot_runs(plugins):
    bot = plugins.bot
    await plugins.start()
    assert await bot.ask("/todo *milk* <b>") == "1. *milk* <b>"
    assert "Tokyo: " in await bot.ask("/time Tokyo", GUEST)

    plugins.write(random=saying("dice", "four"))  # the name of a library hides nothing
    await until(lambda: "dice" in menu(bot, owner=True))
    assert await bot.ask("/dice") == "four"
    assert "/dice — Says a thing" in await bot.ask("/help")
    assert "/dice" not in await bot.ask("/help", GUEST)
    assert await bot.ask("/dice", GUEST) == "Only my owner can do that."
    assert {"todo", "dice"} & set(menu(bot, owner=False)) == {"todo"}

    plugins.write(random=saying("dice", "five"))
    await plugins.answers("/dice", "five")
    (plugins.folder / "random.py").unlink()
    await until(lambda: "dice" not in menu(bot, owner=True))
    assert "I don't know /dice" in await bot.ask("/dice")

    plugins.post(parked=True)
    assert await bot.ask("/todo") == "I am shut down until /restart."


async def test_a_release_loads_and_rolls_back_without_a_restart(plugins):
    bot = plugins.bot
    await plugins.start()
    files = {"plugins/dice.py": saying("dice", "six"), "plugins/todo.py": None}
    release = Release(id="abc", evolution=1, stock=stock_id(), code="")
    plugins.post(release=release)
    await until(lambda: bot.deployment.runtimes["sandbox"].standing.current.release)
    assert "todo (stock) — on: /todo, /done" in await bot.ask("/plugins")

    plugins.admin.set(release.key, Overlay(files=files).model_dump_json())  # late, as after a wipe
    await plugins.answers("/dice", "six")
    assert "todo" not in await bot.ask("/plugins")

    plugins.write(dice=saying("dice", "mine"))
    await bot.hears("Your own dice.py is used in place of the evolved plugin")
    assert await bot.ask("/dice") == "mine"
    (plugins.folder / "dice.py").unlink()
    await plugins.answers("/dice", "six")

    for gone in (None, release.model_copy(update={"stock": "another image"})):
        plugins.post(release=gone)
        await until(lambda: plugins.commands & {"dice", "todo"} == {"todo"})
        plugins.post(release=release)
        await until(lambda: "dice" in plugins.commands)
    assert bot.deployment.starts["sandbox"] == 1


async def test_a_clash_costs_the_loser_one_name_and_is_told_once(plugins):
    bot = plugins.bot
    greedy = saying("stop", "no") + saying("a", "first") + "tool('recall', 'Mine.')(say)"
    await plugins.start(
        alpha=greedy + "\ncommand('done', 'Mine')(say)",
        beta=saying("a", "second"),
        world_clock=saying("clock", "tick"),
    )
    await until(lambda: len(plugins.notices()) == 4)
    assert [text.partition("plugin ")[2] for text in plugins.notices()] == [
        "alpha: /stop is built in.",
        "alpha: the tool recall is built in.",
        "beta: /a is taken by the plugin alpha.",
        "todo: /done is taken by the plugin alpha.",
    ]
    assert await bot.ask("/stop") == "Nothing is running."
    assert await bot.ask("/a") == "first"
    assert await bot.ask("/todo tea") == "1. tea"
    assert "world_clock (yours, in place of the stock one) — on: /clock" in await bot.ask(
        "/plugins"
    )

    assert await bot.ask("/plugins off alpha") == "alpha (yours) — off"
    jobs = plugins.jobs
    await bot.deployment.restart()
    assert plugins.jobs == jobs
    assert await bot.ask("/a") == "second"
    assert await bot.ask("/todo") == "1. tea"
    assert "no plugin of that name" in await bot.ask("/plugins on ../x")
    assert "— on: /a, /done; /stop is built in" in await bot.ask("/plugins on alpha")
    await bot.idle()
    assert len(plugins.notices()) == 4


async def test_gateway_and_cognition_keep_their_own_names_and_telegram_its_limit(bot):
    named = [{"name": n, "summary": "S", "for_guests": True} for n in ("help", "recall")]
    many = [{"name": f"c{n}", "summary": "S", "for_guests": True} for n in range(120)]
    catalog = Catalog(commands=[*named, *many], tools=named)
    bot.deployment.admin.set(PLUGINS_KEY, catalog.model_dump_json())
    await bot.deployment.restart()
    assert "/help — List the commands" in await bot.ask("/help")
    await until(lambda: len(menu(bot, owner=True)) == 100)
    await bot.ask("?Why?")
    assert tools_offered(bot) == ["remember", "recall", "help"]


async def test_what_does_not_load_is_reported_once_and_returns_when_it_changes(plugins):
    bot, good = plugins.bot, saying("dice", "ä")
    for debris in (".dice.py.swp", ".#dice.py", "#dice.py#", "dice.py~", "dice.py.bak", "a.txt"):
        (plugins.folder / debris).write_text("nonsense")
    await plugins.start(dice=good[:-3], **{"dice copy": good})
    assert "line 7: SyntaxError" in await bot.hears("I disabled the plugin dice: ")
    assert "name must be like" in await bot.hears("I disabled the plugin dice copy.py")
    await bot.deployment.restart()
    assert "dice (yours) — disabled: line 7" in await bot.ask("/plugins")

    (plugins.folder / "dice.py").write_text(good, encoding="utf-8-sig", newline="\r\n")
    await plugins.answers("/dice", "ä")
    assert len(plugins.notices()) == 2


async def test_storage_is_private_capped_and_kept_only_on_success(plugins):
    bot = plugins.bot
    await plugins.start(
        counter=COUNTER, other=COUNTER.replace('"count"', '"other"').split("@tool")[0]
    )
    assert [await bot.ask("/count"), await bot.ask("/count")] == ["1", "2"]
    assert [await bot.ask("/count", GUEST), await bot.ask("/other")] == ["1", "1"]
    assert await bot.ask("/count refuse") == "No."
    assert "storage is full" in await bot.ask("/count fill")
    assert "failed: line 10: ValueError" in await bot.ask("/count raise")
    assert await bot.ask("/count") == "3"

    [file] = bot.deployment.home.sandbox.glob("plugins/storage/counter/owner.json")
    file.write_text('{"data": {"n"')
    assert "cannot read the storage" in await bot.ask("/count")
    assert file.read_text() == '{"data": {"n"'


async def test_one_that_keeps_raising_is_disabled_for_whoever_made_it(plugins):
    bot = plugins.bot
    await plugins.start(counter=COUNTER)
    for _ in range(3):
        assert await bot.ask("/count raise", GUEST) == "The plugin counter failed."
    assert "said" not in await bot.hears(f"for guest {GUEST}")
    assert await bot.ask("/count", GUEST) == UNAVAILABLE

    for text in ("raise", "raise", "refuse", "raise", "raise"):
        await bot.ask(f"/count {text}")
    assert "count" in plugins.commands
    await bot.ask("/count raise")
    await bot.hears("I disabled the plugin counter: it failed 3 times in a row")
    await bot.idle()
    await bot.deployment.restart()
    assert "I don't know /count" in await bot.ask("/count")
    await bot.ask("/plugins on counter")
    assert await bot.ask("/count", GUEST) == "1"
    assert len(plugins.notices()) == 2


async def test_one_that_hangs_is_disabled_and_holds_up_nothing(plugins, monkeypatch):
    bot = plugins.bot
    await plugins.start(counter=COUNTER)
    monkeypatch.setattr("services.sandbox.plugins.jobs.SECONDS", 3)
    bot.telegram.say(OWNER, "/count hang")
    assert await bot.ask("/stop") == "Nothing is running."
    assert await bot.ask("?Why?") == "echo: Why?"
    await bot.hears("I disabled the plugin counter: it ran for more than 3 seconds")
    assert "count" not in plugins.commands


async def test_the_model_uses_a_tool_and_stop_kills_its_job(plugins):
    bot = plugins.bot
    await plugins.start(counter=COUNTER)
    bot.claude.script(Call("add", {"amount": 2}), Call("add", {"amount": 2}), Say("Added."))
    assert await bot.ask("?Add two, twice") == "Added."
    assert bot.claude.answers[-1].last_user_text == "4"
    schemas = {t["name"]: t.get("input_schema") for t in bot.claude.answers[-1].body["tools"]}
    assert schemas["add"] == {
        "type": "object",
        "properties": {
            "amount": {"type": "integer", "description": "how many"},
            "copy": {"type": "string", "const": "slow"},
        },
        "required": ["amount"],
    }
    assert tools_offered(bot) == ["remember", "recall", "add", "private"]
    bot.claude.script(Call("private"), Call("remember", {"fact": "It is secret."}), Say("Noted."))
    await bot.ask("?Note what it says")
    assert "from a file" in await bot.ask("/memory")
    await bot.ask("?Why?", GUEST)
    assert tools_offered(bot) == ["remember", "recall", "add"]

    bot.claude.script(Call("add", {"amount": 100, "copy": "slow"}))
    bot.telegram.say(OWNER, "?Slowly")
    await until(lambda: plugins.running)
    assert await bot.ask("/stop") == "Stopped."
    assert await bot.ask("/count") == "5"


async def test_the_sandbox_goes_by_the_ticket_and_repeats_nothing(plugins):
    await plugins.start(counter=COUNTER)
    cognition = (await plugins.bot.deployment.connect(COGNITION)).bus
    gateway = (await plugins.bot.deployment.connect(GATEWAY)).bus

    async def call(ticket, name="add", call_id="1", **arguments):
        order = CallTool(ticket=ticket, id=call_id, name=name, arguments=arguments)
        return (await cognition.ask(TOOL_CALLS, order, Told, 20)).text

    owners, guests, jobs = plugins.ticket(), plugins.ticket(str(GUEST)), plugins.jobs
    assert await call("forged", amount=1) == "This turn is over."
    assert await call(guests, "private") == UNAVAILABLE
    assert "do not fit" in await call(owners, amount="many")
    order = RunCommand(id="1", chat=Chat(id=1), person=Person(id="5"), name="private", text="")
    assert (await gateway.ask(PLUGIN_COMMANDS, order, Told, 20)).text == UNAVAILABLE
    assert plugins.jobs == jobs

    assert [await call(owners, amount=5), await call(owners, amount=5)] == ["5", "5"]
    assert await call(guests, amount=1) == "1"
    assert await call(plugins.ticket(), call_id="2", amount=5) == "10"


async def test_a_dead_sandbox_costs_chat_nothing(plugins, monkeypatch):
    bot, deployment = plugins.bot, plugins.bot.deployment
    deployment.patience = replace(deployment.patience, pulse_every=0.6)
    await plugins.start(counter=COUNTER)
    await deployment.stop("sandbox")
    with monkeypatch.context() as patch:
        patch.setattr("services.gateway.commands.plugins.ANSWER_SECONDS", 0.2)
        assert "Plugins are not answering" in await bot.ask("/count")
    await until(lambda: not plugins.admin.exists(PLUGINS_KEY))
    assert "Plugins are not answering" in await bot.ask("/count")
    assert plugins.admin.xlen(PLUGIN_COMMANDS.name) == 1

    async def has_no_plugin_tools():
        return await bot.ask("?Why?") == "echo: Why?" and len(tools_offered(bot)) == 2

    await until(has_no_plugin_tools)
    with monkeypatch.context() as patch:  # what its caller gave up on is not done late
        patch.setattr("services.sandbox.plugins.handlers.ANSWER_SECONDS", 2)
        await deployment.start("sandbox")
        await bot.idle()
    assert await bot.ask("/count") == "1"


async def test_where_jobs_cannot_be_confined_no_plugin_runs_or_is_blamed(plugins, monkeypatch):
    monkeypatch.setattr("shared.confinement.obstacle", lambda: "no Landlock")
    await plugins.start(counter=COUNTER)
    assert "counter (yours) — not loaded: no Landlock" in await plugins.bot.ask("/plugins")
    assert not plugins.commands
    assert not plugins.notices()
