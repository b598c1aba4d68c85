"""An owner's word or a fault at an awkward moment. The gates have tests of their own."""

import errno
import shutil

import pytest

from metabot.terminal import Screen
from services.cognition.turn import Turn
from services.evolver import records, soul_guard
from services.evolver.gates import Gates
from services.evolver.jobs import NoSandbox
from services.evolver.workbench import Workbench
from services.gateway.terminal import TerminalChannel
from shared.messages.base import TERMINAL, Button
from shared.messages.chat import Outgoing
from shared.messages.sandbox import FileChange, JobResult
from shared.model.toolbox import ToolFailed
from shared.releases import WORKERS_KEY, Death, WorkerReport
from shared.streams import SCREEN, Service
from tests.bench.bot import OWNER
from tests.bench.waiting import until
from tests.evolver.scripts import DICE, DONE, write
from tests.stories.evolving import (
    approve_button,
    board,
    evolve,
    git,
    narrative,
    pass_probation,
    shows,
)

pytestmark = pytest.mark.usefixtures("gates")


async def offer(bot, name="dice"):
    steps = [write(f"plugins/{name}.py", DICE.replace("dice", name)), DONE]
    assert "waiting for approval" in await evolve(bot, steps, f"add /{name}")
    await bot.idle()


async def go_live(bot):
    await offer(bot)
    bot.telegram.tap(OWNER, "Approve")
    await pass_probation(bot)


async def test_an_offer_cannot_be_approved_during_a_replay(upgrade, guarded, gates):
    bot = guarded
    await go_live(bot)
    await offer(bot, "coin")
    gates.clear()
    await upgrade(bot, "shared/news.py", "")
    await bot.hears("I run the stock code")
    assert "no longer open" in await bot.tap("Approve")
    gates.set()
    await bot.hears("Evolution 2 stopped")


async def test_an_upgrade_does_not_undo_a_rollback_that_evolver_missed(upgrade, guarded):
    bot = guarded
    await go_live(bot)
    await bot.deployment.stop("evolver")
    assert "Rolled back" in await bot.ask("/rollback")
    await upgrade(bot, "shared/news.py", "")
    await bot.deployment.start("evolver")
    await until(lambda: len(narrative(bot)) == 2)
    assert narrative(bot)[-1].endswith("rolled back")
    assert bot.standing.release is None


async def test_the_owner_hears_why_a_replay_is_stuck(upgrade, guarded, monkeypatch):
    async def refuse(*_):
        raise NoSandbox("the sandbox does not answer")

    await go_live(guarded)
    monkeypatch.setattr(Gates, "prepare", refuse)
    await upgrade(guarded, "shared/news.py", "")
    await guarded.hears("through the gates: the sandbox does not answer")


async def test_an_approval_waits_for_normal_since_nothing_could_take_it_back(guarded):
    bot = guarded
    await offer(bot)
    await bot.ask("/pause")
    assert "RESTRICTED" in await bot.tap("Approve")
    await bot.ask("/resume")
    await bot.idle()
    message, action = approve_button(bot)
    wrong = await bot.reply_to(lambda: bot.telegram.press(OWNER, message, action[:-4] + "0000"))
    assert "no longer open" in wrong
    assert "/evolutions 1 shows the offer" in await bot.ask("/goals")
    assert "waiting for approval" in await bot.ask("/evolutions 1")
    await bot.idle()
    assert "Approved" in await bot.tap("Approve")


async def test_an_import_takes_the_old_release_off_and_nothing_from_an_earlier_import(
    guarded, gates, tmp_path
):
    bot, home = guarded, guarded.deployment.home
    await go_live(bot)
    gates.clear()
    shutil.copy(home.history, tmp_path / "kept.bundle").rename(home.incoming_history)
    await bot.hears("I run the stock code")
    await until(lambda: bot.standing.release is None)
    gates.set()
    await until(lambda: bot.standing.release)

    git(tmp_path, "clone", "--quiet", home.history, "taken")
    git(tmp_path / "taken", "bundle", "create", "--quiet", "../main.bundle", "main")
    (tmp_path / "main.bundle").rename(home.incoming_history)
    await bot.hears("no whole history")


async def test_guardian_rolls_back_by_itself_and_each_rollback_counts(guarded, monkeypatch):
    bot = guarded
    await offer(bot)
    with monkeypatch.context() as patch:
        patch.setattr(Turn, "take", None)
        bot.telegram.tap(OWNER, "Approve")
        await bot.hears("Rolled back evolution 1: it failed my test turn")

    await until(lambda: narrative(bot))
    await offer(bot)
    bot.telegram.tap(OWNER, "Approve")
    await pass_probation(bot, 2)
    await until(lambda: bot.deployment.runtimes["gateway"].standing.current.on_trial)
    with monkeypatch.context() as patch:
        patch.setattr(Turn, "take", None)
        bot.telegram.say(OWNER, "? boom")
        await bot.hears("Rolled back evolution 2: it failed to answer")

    await until(lambda: len(narrative(bot)) == 3)
    await evolve(bot, [write("services/cognition/new.py", ""), DONE])
    await bot.idle()
    bot.telegram.tap(OWNER, "Approve")
    code = (await until(lambda: bot.standing.release)).code
    report = WorkerReport(instance="cognition", code=code, is_ready=False, rss_mb=123)
    bot.deployment.admin.hset(WORKERS_KEY, report.instance, report.model_dump_json())
    await bot.pulses()
    await bot.idle()
    assert "cognition: ok, 123 MB" in await bot.ask("/status")
    report = report.model_copy(update={"death": Death(code=code, how="start", in_a_row=2)})
    bot.deployment.admin.hset(WORKERS_KEY, report.instance, report.model_dump_json())
    await bot.hears("Rolled back evolution 3: a worker failed to start")
    assert '"failures": 2' in (bot.deployment.home.guardian / "records.json").read_text()


async def test_a_replay_meets_soul_guard_again(upgrade, guarded):
    await offer(guarded)
    await guarded.tap("Approve")
    await until(lambda: guarded.standing.release)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(soul_guard, "is_evolvable", lambda _: False)  # the upgrade protects more
        await upgrade(guarded, "shared/news.py", "")
        await guarded.hears("aside: Soul Guard")


@pytest.mark.parametrize(
    ("path", "kind"), [("shared/settings.py", "deleted"), ("plugins/b.py", "link")]
)
async def test_nothing_of_a_command_is_kept_if_soul_guard_refuses_a_part(path, kind):
    async def run(*_):
        changes = (
            FileChange(path="plugins/a.py", kind="deleted"),
            FileChange(path=path, kind=kind),
        )
        return JobResult(ending="exited", status=0, changes=changes)

    bench = Workbench({"plugins/a.py": b"", "shared/settings.py": b""}, run)
    with pytest.raises(ToolFailed, match="Soul Guard refused"):
        await bench.run(("true",))
    assert bench.tree == bench.before


async def test_the_final_diff_meets_soul_guard_again(guarded, monkeypatch):
    def apply_unchecked(bench, changes):
        bench.tree = {**bench.tree, **changes}

    monkeypatch.setattr(Workbench, "apply", apply_unchecked)
    assert "Soul Guard" in await evolve(guarded, [write("shared/settings.py", ""), DONE])


async def test_a_fault_of_evolvers_own_ends_the_board_and_frees_the_queue(guarded, monkeypatch):
    monkeypatch.setattr(Gates, "syntax", None)
    assert "evolver itself failed" in await evolve(guarded, [write("plugins/a.py", ""), DONE])
    assert "⏳" not in board(guarded)
    assert "changed nothing" in await evolve(guarded, [DONE])


async def test_goals_says_what_a_goal_waits_for(guarded):
    await guarded.ask("/pause")
    await guarded.ask("/evolve something")
    await shows(guarded, "⏸ 1.")
    assert "RESTRICTED" in await guarded.ask("/goals")


def test_a_full_disk_wakes_nobody_twice_for_one_change(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    book = records.RecordBook(tmp_path)
    changed, book.records.stock = book.watch(), "new"
    with monkeypatch.context() as patch:
        patch.setattr(records, "replace_file", full)
        for is_news in (True, False):
            changed.clear()
            book.save()
            assert changed.is_set() == is_news
    assert "No space" in book.problem
    book.save()
    assert records.RecordBook(tmp_path).records.stock == "new"
    assert not book.problem


async def test_the_terminal_still_has_the_buttons_after_the_diff(deployment, capsys):
    channel = TerminalChannel((await deployment.connect(Service.GATEWAY)).bus)
    bus, screen = (await deployment.connect(Service.TERMINAL)).bus, Screen()
    buttons = (Button(label="Approve", action="approve:1:ab"),)
    (send,) = await channel.prepare(Outgoing(chat=TERMINAL, text="An offer", buttons=buttons))
    await send()
    await channel.send_file(TERMINAL, "evolution-1.diff", b"+new")
    bus.subscribe(SCREEN, screen.on_shown)
    async with bus.consuming():
        await until(lambda: not deployment.admin.xlen(SCREEN.name))
    assert screen.buttons == buttons
    assert capsys.readouterr().out.endswith("+new\nType 1: Approve\n")
