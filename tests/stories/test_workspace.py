"""The workspace, with real jobs."""

import asyncio
import json
import random
import re
from contextlib import suppress

import psutil
import pytest

from services.cognition.core.workspace_tools import WORKSPACE_TOOLS, lay_out, stow
from services.gateway import files_to_send
from services.gateway.commands import memory
from services.sandbox.workspaces import dispatch, jobs, store
from shared import confinement, streams
from shared.messages.base import OWNER as THE_OWNER
from shared.messages.base import TERMINAL, Chat, Person
from shared.messages.plugins import Told
from shared.messages.sandbox import CONFINEMENT_KEY
from shared.messages.workspace import RunShell, SendFile
from shared.model.toolbox import Toolbox, ToolFailed, Use
from shared.shell import ROOT
from shared.tickets import TEST_TURN, Ticket, new_id, ticket_key
from shared.transit import put_file
from tests.bench.bot import GUEST, OWNER, SERVICES
from tests.bench.claude import Call, Say
from tests.bench.waiting import until

pytestmark = pytest.mark.skipif(bool(confinement.obstacle()), reason="jobs cannot be confined")

MB = 2**20


@pytest.fixture
async def bot(unstarted):
    await unstarted.deployment.start("sandbox", *SERVICES)
    return unstarted


def folder(bot, name="owner"):
    return bot.deployment.home.sandbox / "workspaces" / name


def runs_in(place):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(place):
                return True
    return False


def shell(command):
    return "shell", {"command": command}


def send(path):
    return "send_file", {"path": path}


async def turn(bot, first, *more, user=OWNER):
    """The results of these calls, which the model makes in one turn."""
    bot.claude.script(Call(*first, also=more), Say("Done."))
    before = bot.texts(user).count("Done.")
    bot.telegram.say(user, "? Please do it")
    await until(lambda: bot.texts(user).count("Done.") > before, 60)
    return [block["content"] for block in bot.claude.answers[-1].body["messages"][-1]["content"]]


class Worker:
    """Plays cognition, with a ticket of its own."""

    def __init__(self, bot, person=THE_OWNER, chat=None, purpose="chat"):
        self.runtime, self._admin = bot.deployment.runtimes["cognition"], bot.deployment.admin
        self.ticket = Ticket(
            id=new_id(),
            person=Person(id=str(person)),
            chat=chat or Chat(id=OWNER if person == THE_OWNER else person),
            purpose=purpose,
            cap_usd=1,
            deadline="2100-01-01T00:00:00Z",
        )
        self._admin.set(ticket_key(self.ticket.id), self.ticket.model_dump_json())

    def close(self):
        self._admin.delete(ticket_key(self.ticket.id))

    async def shell(self, command, call=None):
        order = RunShell(ticket=self.ticket.id, id=call or new_id(), command=command)
        return (await self.runtime.bus.ask(streams.WORKSPACE_CALLS, order, Told, 30)).text

    async def send(self, path):
        order = SendFile(ticket=self.ticket.id, id=new_id(), path=path)
        return (await self.runtime.bus.ask(streams.FILES_TO_SEND, order, Told, 30)).text

    async def lay_out(self, where, files):
        await lay_out(Use(Toolbox((), self.ticket, self.runtime), new_id()), where, files)

    async def stow(self, bot, name, content, sender="gateway"):
        file = await put_file(bot.deployment.runtimes[sender].bus.redis, sender, name, content)
        return await stow(self.runtime, self.ticket, name, file)


async def test_files_are_made_kept_apart_sent_and_cleared(bot):
    assert "is empty" in await bot.ask("/workspace")
    script = {"path": "bin/hello", "content": "#!/bin/sh\necho 你好 >note.txt; exit 3"}
    results = await turn(
        bot,
        ("write_file", script),
        shell("echo 'raise SystemExit' >shutil.py; bin/hello"),  # the clerk must not import it
        send("note.txt"),
        shell("cp note.txt odd.png; ln -s /etc/passwd link; ln -s /etc out; mkfifo pipe; : >none"),
        *map(send, ("link", "out/passwd", "../../../keys/sandbox", "pipe", "none")),
        ("write_file", {"path": "../7002/planted", "content": "x"}),
    )
    assert results[:4] == ["Written.", "[Exit status 3.]", "Sent.", "[no output]"]
    assert ["leads out" in each for each in results[4:]] == [True] * 3 + [False] * 2 + [True]
    bot.telegram.fail("sendPhoto", 400, "Bad Request: PHOTO_INVALID_DIMENSIONS")
    await turn(bot, send("odd.png"))
    sent = [(each.name, each.data.decode()) for each in bot.telegram.documents(OWNER)]
    assert sent == [("note.txt", "你好\n"), ("odd.png", "你好\n")]

    (seen,) = await turn(bot, shell(f"ls -A; cat {folder(bot)}/note.txt; : >mine"), user=GUEST)
    assert "你好" not in seen
    assert "Permission denied" in seen
    assert "• mine" in await bot.ask("/workspace", GUEST)
    assert "empty now" in await bot.tap("Delete all", GUEST)
    assert not folder(bot, str(GUEST)).exists()

    assert "• note.txt (1 kB)" in await bot.ask("/workspace")
    assert "files in the workspace" in await bot.ask("/forget everything")
    assert "workspace is empty now" in await bot.tap("Erase")
    assert list(bot.deployment.home.sandbox.glob("workspace*/*")) == []
    assert not bot.deployment.admin.keys("file:*")


async def test_forgetting_everything_needs_no_soulstore_for_the_files(bot, monkeypatch):
    await turn(bot, shell(": >mine"))
    await bot.idle()
    await bot.ask("/forget everything")
    await until(lambda: bot.deployment.admin.keys("gateway:question:*"))
    await bot.deployment.stop("soulstore")
    monkeypatch.setattr(memory, "_ERASE_SECONDS", 0.1)
    told = await bot.tap("Erase")
    assert "as soon as it can" in told
    assert "workspace is empty now" in told
    await bot.deployment.start("soulstore")
    await until(lambda: not bot.records())


async def test_stop_kills_a_command_and_a_crash_repeats_none(bot, held):
    bot.claude.script(Call(*shell("touch begun; sleep 60; touch ended")))
    bot.telegram.say(OWNER, "? Take your time")
    await until((folder(bot) / "begun").exists)
    await bot.ask("/workspace")
    await bot.ask("/stop")
    await until(lambda: not runs_in(folder(bot)))
    assert len(bot.claude.answers) == 1
    assert await turn(bot, shell("ls")) == ["begun"]

    acts = Call(*shell("echo once >>log; wc -l <log"), also=[send("log")])
    bot.claude.script(acts, Call(*shell("cat log"), hold=held, text="Now let me look at it."))
    bot.telegram.say(OWNER, "? Log it")
    await bot.model_is_writing()
    await bot.deployment.stop("cognition")
    bot.claude.script(acts, Say("Logged."))
    await bot.deployment.start("cognition")
    await bot.hears("Logged.")
    results = bot.claude.answers[-1].body["messages"][-1]["content"]
    assert [each["content"] for each in results] == ["1", "Sent."]
    assert (folder(bot) / "log").read_text() == "once\n"
    assert len(bot.telegram.documents(OWNER)) == 1
    bot.claude.script(Say("Hello."))
    assert await bot.ask("hi") == "Hello."

    bot.claude.script(Call(*shell("echo twice >>log; sleep 60")), Say("It broke off."))
    bot.telegram.say(OWNER, "? Once more")
    await until(lambda: "twice" in (folder(bot) / "log").read_text())
    await bot.deployment.stop("sandbox")
    await bot.deployment.start("sandbox")
    await bot.hears("It broke off.")
    assert "cut short" in bot.claude.answers[-1].last_user_text
    assert (folder(bot) / "log").read_text() == "once\ntwice\n"


async def test_a_file_that_comes_before_the_sandbox_is_up_and_one_that_never_leaves(unstarted):
    bot, admin = unstarted, unstarted.deployment.admin
    admin.set(CONFINEMENT_KEY, "")  # from the last run
    await bot.start()
    bot.claude.always = Say("Seen.")
    table = "café;1".encode("utf-16")
    bot.telegram.say(OWNER, "Sum it", document=bot.telegram.upload(table, file_name="a.csv"))
    await until(lambda: admin.keys("file:gateway:*"))
    await bot.deployment.start("sandbox")
    assert "a.csv: its text is not UTF-8, so I can read it only with" in await bot.hears("Seen.")
    assert (folder(bot) / "inbox/a.csv").read_bytes() == table
    assert "shell" in [tool["name"] for tool in bot.claude.answers[-1].body["tools"]]

    bot.telegram.flood(OWNER, 600)
    assert await Worker(bot).send("inbox/a.csv") == "Sent."
    await bot.sits_out_the_flood()
    admin.delete(*admin.keys("file:sandbox:*"))
    bot.clock.advance(660)
    await bot.hears("a.csv: it waited too long for Telegram")


async def test_the_limits_and_the_ticket_hold(bot, monkeypatch):
    for module, name, value in (
        (store, "EACH_BYTES", 2 * MB),
        (store, "OTHERS_BYTES", 2 * MB),
        (dispatch, "SCOPE_BYTES", MB),
        (files_to_send, "MOST_IN_A_TURN", 2),
    ):
        monkeypatch.setattr(module, name, value)
    await bot.ask("/start")
    owner, guest, third = Worker(bot), Worker(bot, GUEST), Worker(bot, 7009)

    assert "is full" in await owner.shell("for n in a b c; do head -c 1M /dev/zero >$n; done")
    assert "is full" in await owner.shell("echo more >>a")
    assert await owner.stow(bot, "late.txt", b"x") is None
    assert await owner.shell("wc -c <a; rm b c") == str(MB)
    assert await guest.shell("head -c 1500K /dev/zero >a") == ""
    assert "is full" in await third.shell("head -c 1M /dev/zero >a")

    bot.telegram.flood(OWNER, 600)
    assert await owner.shell("echo x >b") == ""
    assert await owner.send("a") == "Sent."
    assert "still on their way" in await owner.send("b")
    await bot.sits_out_the_flood()
    bot.clock.advance(601)
    await until(lambda: not bot.deployment.admin.keys("file:sandbox:*"))
    assert await owner.send("b") == "Sent."
    assert "enough files" in await owner.send("b")
    assert await Worker(bot, chat=TERMINAL).send("b") == "The person was told where it is."
    assert f"is at {folder(bot)}/b" in str(bot.deployment.admin.xrange(streams.SCREEN.name))

    assert await owner.stow(bot, "../-a b.csv", b"1") == "inbox/a_b.csv"
    assert await owner.stow(bot, "a b.csv", b"2") == "inbox/a_b-2.csv"
    assert await owner.stow(bot, "a b.csv", b"1") == "inbox/a_b.csv"
    assert await owner.stow(bot, "a", b"1", sender="cognition") is None
    await owner.lay_out("skills/pdf", {"old": b""})
    await owner.lay_out("skills/pdf", {"scripts/run": b"#!/bin/sh\nls skills/pdf"})
    assert await owner.shell("skills/pdf/scripts/run") == "scripts"
    with pytest.raises(ToolFailed, match="not a path inside"):
        await owner.lay_out("skills/pdf", {"../x": b""})

    owner.close()
    for worker in (owner, Worker(bot, purpose=TEST_TURN)):
        assert await worker.shell("echo ran") == await worker.send("b") == "This turn is over."


async def test_without_confinement_no_tool_is_offered(unstarted, monkeypatch):
    monkeypatch.setattr(confinement, "obstacle", lambda: "no Landlock")
    await unstarted.deployment.start("sandbox", *SERVICES)
    await unstarted.ask("? What can you do")
    assert "shell" not in [tool["name"] for tool in unstarted.claude.answers[-1].body["tools"]]
    await unstarted.ask("/forget everything")
    assert "files in the workspace remain" in await unstarted.tap("Erase")


@pytest.mark.soak
async def test_commands_take_turns_and_end_at_their_limits(bot, monkeypatch):
    owner = Worker(bot)
    add = "n=$(cat n 2>/dev/null); sleep 0.2; echo $((n + 1)) | tee n"
    assert sorted(await asyncio.gather(*(owner.shell(add) for _ in range(3)))) == ["1", "2", "3"]
    assert "of memory" in await owner.shell(
        "python -c 'import time; held = b\"x\" * 600 * 2**20; time.sleep(20)'"
    )
    long = await owner.shell("seq 200000")
    assert (len(long) < 15_000, long[:2], long[-6:]) == (True, "1\n", "200000")
    assert "is full" in await owner.shell("mkdir many; cd many; seq 5100 | xargs touch")
    assert await owner.shell("rm -r many; ls") == "n"
    assert "larger than 15 MB" in await owner.shell("head -c 16M /dev/zero >a") + await owner.send(
        "a"
    )
    monkeypatch.setattr(store, "KEPT_FREE", 2**60)
    assert "is full" in await owner.shell("echo x >more")
    monkeypatch.setattr(jobs, "COMMAND_SECONDS", 1)
    assert await owner.shell("echo begun; sleep 60") == "begun\n[Killed after 1 seconds.]"


def test_the_definitions_are_short_and_true():
    assert len(json.dumps([tool.definition for tool in WORKSPACE_TOOLS])) <= 900
    description = WORKSPACE_TOOLS[0].description
    assert f"{jobs.COMMAND_SECONDS} s" in description
    locked = re.findall(r"^([\w-]+)==", (ROOT / "requirements.lock").read_text(), re.M)
    assert set(description.partition(" has ")[2].rstrip(".\n").lower().split(", ")) <= set(locked)


def test_any_name_becomes_a_safe_one():
    chance = random.Random(6)
    for _ in range(500):
        name = "".join(chance.choices("a.-/\\ $'\n\0\u202e牙é", k=chance.choice((0, 2, 9, 300))))
        safe = jobs.safe_name(name)
        assert re.fullmatch(r"\w[\w.-]*", safe), name
        assert len(safe.encode()) <= 140
    assert jobs.safe_name("बिक्री 2027.xlsx") == "बिक्री_2027.xlsx"
