"""`metabot soul`, as an operator runs it on a bot without Docker."""

import asyncio
import json
import os
import pty
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.bench.waiting import until
from tests.deployed.commands import METABOT, OWNER

RENAME = """sed -i.old 's/"name": null/"name": "Wren"/'"""


@pytest.fixture
def soul(bot):
    async def run(*arguments, editor="false"):
        bot.environment["EDITOR"] = editor
        return await bot.metabot("soul", *arguments)

    bot.environment["TMPDIR"] = str(bot.folder)
    return run


def name_of(bot):
    return json.loads((bot.home.soul / "identity.json").read_bytes())["name"]


def kept_edit(result):
    return Path(result.err.split("kept in ")[1].strip()).read_text()


def refused(result, words):
    return result.status != 0 and words in result.err and len(result.err.splitlines()) == 1


async def on_a_terminal(bot, typed, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    try:
        options = {"cwd": bot.folder, "env": bot.environment, "capture_output": True}
        command = [*METABOT, "soul", *arguments]
        return await asyncio.to_thread(subprocess.run, command, stdin=terminal, **options)
    finally:
        os.close(keyboard)
        os.close(terminal)


async def test_a_chat_is_imported_and_found_before_the_first_start(bot, soul):
    message = {"id": 1, "type": "message", "from": "Me", "from_id": f"user{OWNER}"}
    message |= {"date": "2025-03-01T10:00:00", "date_unixtime": "1740823200"}
    chat = {"id": 2, "type": "personal_chat", "messages": [message | {"text": "I keep a heron"}]}
    (bot.folder / "result.json").write_text(json.dumps(chat))
    assert (await soul("import-chat", "result.json", "--me", f"user{OWNER}")).status == 0
    assert (await soul("search", "heron")).out == "2025-03-01 10:00 Me (owner): I keep a heron\n"
    assert refused(await soul("import-chat", "absent.json", "--me", "1"), "absent.json")
    (bot.folder / "torn.json").write_text('{"id": ')
    assert refused(await soul("import-chat", "torn.json", "--me", "1"), "torn.json")


async def test_verify_fails_on_a_change_from_outside(bot, soul):
    assert (await soul("verify")).status == 0
    (bot.home.soul / "identity.json").write_text("{}")
    result = await soul("verify")
    assert result.status == 1
    assert "identity.json" in result.out


async def test_an_edit_that_does_not_parse_is_kept(bot, soul):
    result = await soul("edit", "identity.json", editor="echo '{\"name\": Wren' >")
    assert "identity.json, line 1" in result.err
    assert kept_edit(result) == '{"name": Wren\n'
    assert name_of(bot) is None
    assert refused(await soul("edit", "../keys/gateway"), "cannot be edited")


async def test_the_lock_is_free_while_editing_and_a_change_meanwhile_is_noticed(bot, soul):
    meanwhile = f"EDITOR={shlex.quote(RENAME)} {shlex.join(METABOT)} soul edit identity.json"
    result = await soul("edit", "identity.json", editor=f"{meanwhile}; echo '{{}}' >")
    assert "changed while you were editing" in result.err
    assert kept_edit(result) == "{}\n"
    assert name_of(bot) == "Wren"
    assert (await soul("verify")).status == 0


async def test_export_does_not_overwrite_unasked(bot, soul):
    (file := bot.folder / "soul.zip").write_text("precious")
    assert refused(await soul("export", "soul.zip"), "--replace")
    assert file.read_text() == "precious"
    assert (await soul("export", "soul.zip", "--replace")).status == 0
    assert file.read_bytes().startswith(b"PK")
    assert file.stat().st_mode & 0o077 == 0


async def test_a_copied_folder_replaces_a_living_soul_only_when_asked(bot, soul):
    await soul("verify")
    copy = shutil.copytree(bot.home.soul, bot.folder / "copy")
    await soul("edit", "identity.json", editor=RENAME)
    assert refused(await soul("import", "copy"), "--replace")
    await on_a_terminal(bot, "n\n", "import", "copy")
    assert name_of(bot) == "Wren"
    assert (await on_a_terminal(bot, "y\n", "import", "copy")).returncode == 0
    assert name_of(bot) is None
    assert len(list(bot.home.backups.glob("*-replaced.zip"))) == 1

    (copy / "link").symlink_to("identity.json")
    assert refused(await soul("import", "copy"), "is a link")
    assert refused(await soul("import", "copy/identity.json"), "neither a folder nor")


@pytest.mark.soak
async def test_export_wipe_and_import_into_the_running_bot(bot, soul):
    guest = OWNER + 1
    await soul("edit", "identity.json", editor=RENAME)
    await bot.start()
    await bot.ask(f"/allow {guest}")
    await bot.ask("/remember I keep a heron")
    await bot.ask("/remember I fear moths", guest)
    fingerprint = (await soul("verify")).out.splitlines()[-1]
    assert (await soul("export", "soul.zip")).status == 0

    await bot.kill()
    shutil.rmtree(bot.home.root)
    await bot.start()
    assert "heron" not in await bot.ask("/memory")
    assert fingerprint in (await soul("import", "soul.zip")).out

    async def guest_is_known():
        return str(guest) in await bot.ask("/allow")

    await until(guest_is_known, 60)
    assert "I keep a heron" in await bot.ask("/memory")
    assert "I fear moths" in await bot.ask("/memory", guest)
    await bot.ask("? who are you")
    assert "Wren" in bot.claude.answers[-1].text
    assert fingerprint in (await soul("verify")).out


async def test_a_skill_is_added_from_a_folder_and_replaced_only_when_asked(bot, soul):
    (folder := bot.folder / "tea").mkdir()
    (folder / "SKILL.md").write_text("---\nname: tea\ndescription: Brew tea.\n---\nSteep.")
    (folder / "leaf.png").write_bytes(b"\x89")
    assert (await soul("add-skill", "tea")).out == "Saved the skill tea (2 files).\n"
    (folder / "SKILL.md").write_text("---\nname: tea\ndescription: Brew tea.\n---\nBoil.")
    assert refused(await soul("add-skill", "tea/SKILL.md"), "--replace")
    assert (await soul("add-skill", "tea/SKILL.md", "--replace")).status == 0
    assert (bot.home.soul / "skills/tea/SKILL.md").read_text().endswith("Boil.")
