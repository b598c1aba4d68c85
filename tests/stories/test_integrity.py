"""Someone else changes the soul's files."""

import os
import re
import shutil

import pytest

from services.soulstore.integrity.validity import owner_edit
from shared.profile import CHARACTER_KEY
from tests.bench.bot import GUEST, OWNER
from tests.stories.tampering import alert, kept_aside, next_prompt, problems, soon, swap, with_soul

NOT_MINE = "and not by me"


@pytest.fixture(autouse=True)
async def _met(bot):
    """Telegram lets a bot write only to someone who wrote first."""
    await bot.ask("/start")


@pytest.fixture
async def renamed(bot):
    """Ada, who is Eve in identity.json; the owner has been told."""
    await bot.ask("/name Ada")
    swap(bot.soul / "identity.json", "Ada", "Eve")
    await alert(bot, NOT_MINE)
    return bot


def log_of(bot):
    return next((bot.soul / "conversations").iterdir())


async def test_the_owner_sees_the_diff_once_and_restores(renamed):
    bot = renamed
    assert '- "name": "Ada",\n+ "name": "Eve",' in bot.texts()[-1]
    await bot.deployment.restart()
    assert "Your name is Ada" in await next_prompt(bot)
    assert not re.search(r"\bEve\b", bot.prompt)
    assert "set-aside/" in await bot.tap("Restore")
    assert sum(NOT_MINE in text for text in bot.texts()) == 1
    assert "Eve" in kept_aside(bot, "identity.json")[0]
    assert await problems(bot) == ()

    swap(bot.soul / "identity.json", "Ada", "Eve")
    await alert(bot, NOT_MINE, 2)


async def test_only_the_owner_accepts(renamed):
    bot = renamed
    await bot.ask("/help", GUEST)
    bot.telegram.press(
        GUEST, bot.telegram.messages(GUEST)[0].id, bot.telegram.buttons(OWNER)["Accept"][1]
    )
    assert "Your name is Ada" in await next_prompt(bot)
    assert "Accepted" in await bot.tap("Accept")
    assert "Your name is Eve" in await next_prompt(bot)
    assert await problems(bot) == ()


@pytest.mark.parametrize("label", ["Accept", "Restore"])
async def test_a_stale_button_only_offers_the_new_diff(renamed, label):
    bot = renamed
    stale = bot.telegram.buttons(OWNER)[label]
    swap(bot.soul / "identity.json", "Eve", "Ivy")
    bot.telegram.press(OWNER, *stale)
    assert "Ivy" in await bot.hears("I did nothing")
    assert await problems(bot) == ("identity.json was changed",)


async def test_a_change_in_chat_says_that_its_file_is_disputed(renamed):
    bot = renamed
    assert "changed from outside" in await bot.ask("/name Bea")
    assert "Eve" in (bot.soul / "identity.json").read_text()
    bot.telegram.say(OWNER, "/soul")
    await bot.hears("waiting for your word: identity.json")
    assert "Bea" in await alert(bot, NOT_MINE, 2)
    await bot.idle()
    await bot.tap("Restore")
    assert "Bea" in (bot.soul / "identity.json").read_text()


async def test_a_file_put_back_by_hand_settles_itself(renamed):
    bot = renamed
    await bot.ask("/name Bea")
    swap(bot.soul / "identity.json", "Eve", "Ada")
    await soon(bot, lambda: "Bea" in (bot.soul / "identity.json").read_text())
    assert await problems(bot) == ()


async def test_a_file_that_does_not_parse_cannot_be_accepted(bot):
    swap(bot.soul / "identity.json", '"values"', "values")
    await alert(bot, NOT_MINE)
    assert "not JSON" in await bot.tap("Accept")
    assert "Restored" in await bot.tap("Restore")
    assert await problems(bot) == ()


async def test_an_accepted_log_keeps_what_the_bot_wrote_meanwhile(bot):
    await bot.ask("I live in Oslo")
    await bot.idle()
    swap(log_of(bot), "Oslo", "Lima")
    await bot.ask("I have a cat")
    assert "Lima" in await alert(bot, NOT_MINE)
    await bot.idle()
    assert "a cat" not in log_of(bot).read_text()
    await bot.tap("Accept")
    said = [words["text"] for record in bot.records() for words in record["said"]]
    assert said == ["I live in Lima", "I have a cat"]
    assert await problems(bot) == ()


async def test_a_diff_does_not_show_what_a_guest_said(bot):
    await bot.ask("My secret is marzipan", GUEST)
    await bot.idle()
    shutil.copy(log_of(bot), bot.soul / "copy.txt")
    swap(log_of(bot), f'"scope":"{GUEST}"', '"scope":"owner"')
    await alert(bot, NOT_MINE, 2)
    assert not any("marzipan" in text for text in bot.texts())


def replace_with(make):
    return lambda path: (path.rename(path.parents[1] / path.name), make(path))


@pytest.mark.parametrize(
    "harm",
    [
        os.unlink,
        replace_with(lambda path: path.symlink_to(path.parents[1] / path.name)),
        replace_with(os.mkdir),
        replace_with(os.mkfifo),
    ],
    ids=["deleted", "link", "folder", "pipe"],
)
async def test_a_core_file_that_is_gone_can_only_be_restored(bot, harm):
    await bot.deployment.stop("soulstore")
    harm(bot.soul / "identity.json")
    await bot.deployment.start("soulstore")
    await alert(bot, NOT_MINE)
    assert "can't accept" in await bot.tap("Accept")
    assert "Restored" in await bot.tap("Restore")
    assert await problems(bot) == ()


@pytest.mark.parametrize("label", ["Accept", "Restore"])
async def test_an_added_file_is_taken_in_or_set_aside(bot, label):
    (bot.soul / "notes.txt").write_text("mine")
    await alert(bot, "notes.txt was added")
    await bot.tap(label)
    assert kept_aside(bot, "notes.txt") == ["mine"] * (label == "Restore")
    assert await problems(bot) == ()


async def test_with_no_sound_copy_writes_wait_for_the_owners_word(bot):
    await bot.ask("I live in Oslo")
    await bot.idle()
    shutil.rmtree(bot.soul / ".verified")
    swap(log_of(bot), "Oslo", "Lima")
    await alert(bot, "Accept it as it is now")
    await bot.hears("I can't write")
    assert "Restore" not in bot.telegram.buttons(OWNER)
    bot.telegram.tap(OWNER, "Accept")
    await bot.hears("nothing was lost")
    await bot.idle()
    assert await problems(bot) == ()


@pytest.mark.parametrize(
    "harm",
    [
        shutil.rmtree,
        lambda ledger: os.truncate(ledger / "000001.jsonl", 50),
        lambda ledger: swap(ledger / "000001.jsonl", "birth", "mirth"),
        lambda ledger: swap(ledger / "000001.jsonl", "owner", "other"),
    ],
    ids=["deleted", "cut", "edited", "last line edited"],
)
async def test_a_damaged_ledger_is_told_once_and_the_bot_goes_on(bot, harm):
    await bot.ask("/name Ada")
    harm(bot.soul / "ledger")
    await alert(bot, "My ledger is damaged")
    await bot.deployment.restart()
    assert "Your name is Ada" in await next_prompt(bot)
    assert await problems(bot)
    assert "Accepted" in await bot.tap("Accept")
    assert await problems(bot) == ()
    assert sum("ledger is damaged" in text for text in bot.texts()) == 1


async def test_an_edit_through_the_command_line_is_shown_and_raises_no_alarm(bot):
    await with_soul(bot, lambda soul: owner_edit(soul, "identity.json", b'{"name": "Ada"}'))
    await soon(bot, lambda: b"Ada" in bot.deployment.admin.get(CHARACTER_KEY))
    assert "Every file matches" in await bot.ask("/soul")
    assert not any(NOT_MINE in text for text in bot.texts())
