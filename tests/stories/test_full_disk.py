"""The soul's disk fills up, for real where the tests may mount one."""

import errno
import os
import subprocess
from contextlib import suppress

import pytest

from tests.stories.tampering import next_prompt, problems


@pytest.fixture
def tiny_disk(deployment):
    soul = deployment.home.soul
    soul.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", soul]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("may not mount a tmpfs")
    yield soul / ".ballast"
    subprocess.run(["umount", "--lazy", soul], check=True)


async def live_through(bot, fill, free):
    await bot.start()
    await bot.ask("/name Ada")
    await bot.ask("? I live in Oslo")
    await bot.idle()
    fill()
    await bot.ask(f"? I have a cat{', really' * 450}")
    await bot.hears("I can't write to my soul: no space left on device")
    prompt = await next_prompt(bot)
    assert "Your name is Ada" in prompt
    assert "I live in Oslo" in prompt
    free()
    await bot.hears("nothing was lost")
    await bot.idle()
    said = [words["text"][:12] for record in bot.records() for words in record["said"]]
    assert [text.strip("? ")[:6] for text in said] == ["I live", "I have", "Who ar"]
    assert await problems(bot) == ()
    assert not any("not by me" in text for text in bot.texts())


async def test_a_full_disk_refuses_the_write_tells_the_owner_and_recovers(tiny_disk, unstarted):
    def fill():
        with suppress(OSError):
            tiny_disk.write_bytes(bytes(5 * 2**20))

    await live_through(unstarted, fill, tiny_disk.unlink)


async def test_so_does_a_disk_that_only_says_it_is_full(unstarted, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill():
        monkeypatch.setattr("services.soulstore.vault.journal.append_file", full)

    await live_through(unstarted, fill, monkeypatch.undo)
