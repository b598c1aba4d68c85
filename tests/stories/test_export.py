"""/export, and the backup that the bot makes by itself."""

import io
import shutil
import zipfile

import pytest

from services.soulstore.backups import handlers
from services.soulstore.backups.archives import archives
from shared import transit
from tests.bench.bot import GUEST, OWNER
from tests.bench.waiting import until

DAY = 24 * 3600


@pytest.fixture
def bot(guarded):
    return guarded


async def next_daily(bot):
    folder = bot.deployment.home.backups
    before = set(archives(folder))
    bot.clock.advance(DAY)
    return (await until(lambda: set(archives(folder)) - before)).pop()


async def test_export_says_what_it_holds_and_then_sends_it(bot):
    await bot.ask("/remember I keep a heron")
    assert "your guests' too" in await bot.ask("/export")
    assert bot.telegram.documents(OWNER) == []
    bot.telegram.tap(OWNER, "Send it")
    (document,) = await until(lambda: bot.telegram.documents(OWNER))
    with zipfile.ZipFile(io.BytesIO(document.data)) as archive:
        assert b"I keep a heron" in archive.read("soul/facts.jsonl")
    assert archives(bot.deployment.home.backups, occasion="export") == []


async def test_the_daily_archive_holds_the_shell_and_says_what_it_lacks(bot):
    home = bot.deployment.home
    home.history.write_text("a bundle")
    (home.plugins / "odd.py").mkdir(parents=True)
    (home.plugins / "tea.py").write_text("# green")
    await bot.ask("/remember I keep a heron")
    with zipfile.ZipFile(await next_daily(bot)) as archive:
        assert archive.read("history.bundle") == b"a bundle"
        assert archive.read("plugins/tea.py") == b"# green"
    await bot.hears("leave out odd.py (not a plain file)")


async def test_a_guest_gets_no_export(bot):
    await bot.ask("/export", GUEST)
    assert bot.telegram.buttons(GUEST) == {}


async def test_an_archive_too_large_to_send_is_named(bot, monkeypatch):
    monkeypatch.setattr(transit, "MOST_BYTES", 100)
    await bot.ask("/export")
    answer = await bot.tap("Send it")
    (path,) = archives(bot.deployment.home.backups)
    assert str(path) in answer


async def wipe_after_two_backups(bot):
    await bot.ask("/remember I keep a heron")
    for _ in range(2):
        await next_daily(bot)
    await bot.idle()
    await bot.deployment.stop("soulstore")
    shutil.rmtree(bot.soul)
    return archives(bot.deployment.home.backups)


async def test_a_soul_born_after_a_wipe_points_to_the_backups_and_adds_none(bot):
    made = await wipe_after_two_backups(bot)
    await bot.deployment.start("soulstore")
    await bot.hears(f"metabot soul import {made[-1]}")
    await bot.heartbeats()
    bot.clock.advance(DAY)
    await until(lambda: list(bot.soul.glob("metrics/*")), what="the day to be summed up")
    await bot.idle()
    assert archives(bot.deployment.home.backups) == made


async def test_the_backups_are_pointed_to_even_if_the_owner_spoke_first(bot):
    made = await wipe_after_two_backups(bot)
    await bot.ask("are you there?")
    await bot.deployment.start("soulstore")
    await bot.hears(f"metabot soul import {made[-1]}")


async def test_an_owner_who_pairs_again_is_pointed_to_the_backups(unstarted):
    bot, home = unstarted, unstarted.deployment.home
    home.backups.mkdir(exist_ok=True)
    (earlier := home.backups / "soul-2027-01-01T033000-5f3a9c-daily.zip").touch()
    await bot.start(METABOT_OWNER_ID="")
    code = await until(lambda: bot.deployment.admin.get("gateway:pairing"))
    await until(lambda: bot.deployment.admin.keys("gateway:told:earlier:*"))  # in the terminal
    await bot.ask(f"/start {code.decode()}")
    await bot.hears(f"metabot soul import {earlier}")


async def test_a_soul_that_forgot_everything_is_still_backed_up_and_no_stranger_to_itself(bot):
    await bot.ask("/remember I keep a heron")
    await next_daily(bot)
    await bot.ask("/forget everything")
    await bot.tap("Erase")
    await bot.deployment.stop("soulstore")
    await bot.deployment.start("soulstore")
    await next_daily(bot)
    await bot.idle()
    assert not any("newly born" in text for text in bot.texts())


async def test_a_to_do_list_alone_is_worth_a_backup(bot):
    await bot.ask("/todo feed the heron")
    with zipfile.ZipFile(await next_daily(bot)) as archive:
        assert b"feed the heron" in archive.read("plugin-storage.json")


async def test_a_failing_backup_is_told_once_and_tried_again(bot, monkeypatch):
    attempts = []

    def full_disk(*_):
        attempts.append(bot.clock.now())
        raise OSError(28, "No space left on device")

    await bot.ask("/remember I keep a heron")
    with monkeypatch.context() as patch:
        patch.setattr(handlers.archives, "pack", full_disk)
        for day in range(3):
            bot.clock.advance(DAY)
            await until(lambda day=day: len(attempts) > day)
    await next_daily(bot)
    await bot.idle()
    (told,) = [text for text in bot.texts() if "could not back up" in text]
    assert "no space left" in told


async def test_a_soul_with_a_lost_file_is_not_backed_up(bot):
    await bot.ask("/remember I keep a heron")
    for name in ("facts.jsonl", ".verified/facts.jsonl"):
        (bot.soul / name).unlink()
    bot.clock.advance(DAY)
    assert "facts.jsonl" in await bot.hears("could not back up")
    assert archives(bot.deployment.home.backups) == []


async def test_little_free_disk_is_told(bot, monkeypatch):
    await bot.ask("/start")
    monkeypatch.setattr(handlers, "_LEAST_FREE_BYTES", 2**62)
    bot.clock.advance(DAY)
    await bot.hears("make room")
