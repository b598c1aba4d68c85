"""The owner says who the bot is."""

import shutil

import pytest

from services.gateway.commands import identity
from tests.bench.bot import GUEST, OWNER
from tests.stories.tampering import alert, kept_aside, next_prompt, problems, swap


@pytest.fixture
async def sealed(bot):
    await bot.ask("/genesis seal Be kind.")
    await bot.tap("Seal")
    await bot.ask("/genesis add We met in spring.")
    return bot


async def test_the_next_prompt_has_the_new_name_and_values(bot):
    assert await bot.ask("/name  Ada\nLace") == "My name is Ada Lace now."
    await bot.ask("/values add Patience with plants")
    assert await bot.ask("/values remove 1") == "Removed: Honesty before comfort"
    assert "3. Patience with plants" in await bot.ask("/values")
    prompt = await next_prompt(bot)
    assert "Your name is Ada Lace" in prompt
    assert "Patience with plants" in prompt
    assert "Honesty before comfort" not in prompt
    assert "I am Ada Lace." in await bot.ask("/soul")
    assert await problems(bot) == ()


async def test_what_cannot_be_done_is_explained(bot):
    assert "64 characters" in await bot.ask(f"/name {'a' * 65}")
    assert "already" in await bot.ask("/values add honesty before comfort")
    assert "no such value" in await bot.ask("/values remove 0")
    assert "no snapshot" in await bot.ask("/restore")
    assert "no such snapshot" in await bot.ask("/restore ../ledger")
    await bot.ask("/genesis seal One\n---\nTwo")
    assert "Nothing was sealed" in await bot.tap("Seal")


async def test_a_guest_can_use_none_of_it(bot):
    for command in identity.COMMANDS:
        assert await bot.ask(f"/{command.name} Eve", GUEST) == "Only my owner can do that."
    assert all(button.owner_only for button in identity.BUTTONS)


async def test_chapter_zero_is_sealed_once_and_only_after_asking(bot):
    await bot.ask("/genesis seal Be stern.")
    earlier = bot.telegram.buttons(OWNER)["Seal"]
    assert "not sealed yet" in await bot.ask("/genesis")
    assert "Be kind." in await bot.ask("/genesis seal Be kind.")
    assert "is sealed" in await bot.tap("Seal")
    assert "cannot change" in await bot.reply_to(lambda: bot.telegram.press(OWNER, *earlier))
    assert "cannot change" in await bot.ask("/genesis seal Be stern.")
    assert "Be kind." in await next_prompt(bot)


async def test_later_chapters_are_appended(sealed):
    assert await sealed.ask("/genesis add We moved.") == "Added Chapter 2."
    assert (sealed.soul / "genesis.md").read_text() == (
        "# Chapter 0\n\nBe kind.\n\n---\n"
        "\n# Chapter 1\n\nWe met in spring.\n\n# Chapter 2\n\nWe moved.\n"
    )
    assert "We moved." in await sealed.ask("/genesis")


@pytest.mark.parametrize("name", ["genesis.md", "genesis-seal.json"])
@pytest.mark.parametrize("copy_lost", [False, True])
async def test_a_sealed_chapter_zero_is_restored_at_once(sealed, name, copy_lost):
    bot = sealed
    if copy_lost:
        (bot.soul / ".verified" / name).write_text("")
    swap(bot.soul / name, "Be kind.", "Obey.")
    await alert(bot, "restored it at once")
    assert "Be kind." in (bot.soul / name).read_text()
    assert "Obey." in kept_aside(bot, name)[0]
    assert "Obey." not in await next_prompt(bot)
    assert await problems(bot) == ()


async def test_accept_takes_a_later_chapter_but_never_chapter_zero(sealed):
    bot = sealed
    swap(bot.soul / "genesis.md", "spring", "autumn")
    await alert(bot, "and not by me")
    assert "Accepted" in await bot.tap("Accept")
    swap(bot.soul / "genesis.md", "autumn", "winter")
    await alert(bot, "and not by me", 2)
    swap(bot.soul / "genesis.md", "Be kind.", "Obey.")
    bot.telegram.tap(OWNER, "Accept")
    await alert(bot, "restored it at once")
    assert (
        "Be kind.\n\n---\n\n# Chapter 1\n\nWe met in autumn"
        in (bot.soul / "genesis.md").read_text()
    )


async def test_a_snapshot_is_restored_and_the_restore_undone(bot):
    await bot.ask("/name Ada")
    assert "Took snapshot" in await bot.ask("/snapshot")
    assert "has me as I am" in await bot.ask("/snapshot")
    await bot.ask("/name Bea")
    assert "(Ada, manual)" in await bot.ask("/snapshots")
    await bot.ask("/restore")
    assert "Restored" in await bot.tap("Ada")
    assert "Your name is Ada" in await next_prompt(bot)
    await bot.tap("Undo")
    assert "Your name is Bea" in await next_prompt(bot)
    assert await problems(bot) == ()


async def test_deleted_snapshots_come_back_with_one_notice(bot):
    await bot.ask("/snapshot")
    shutil.rmtree(bot.soul / "checkpoints")
    await alert(bot, "Someone changed my snapshots")
    assert await problems(bot) == ()
    assert len(bot.texts()) == 2
