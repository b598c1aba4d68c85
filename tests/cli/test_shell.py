"""The shell's history and the owner's plugins, out of one bot and into another."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest

from services.sandbox.plugins.storage import Shelf, Stored
from services.soulstore.backups.plugin_storage import put_back
from shared.home import Home
from tests.cli.test_soul import refused


def git(folder, *arguments):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    return subprocess.check_output(["git", *who, *arguments], cwd=folder, text=True)


@pytest.fixture
def bundle(bot):
    """The bot has evolved, and its owner has written a plugin."""
    for folder in (work := bot.folder / "work", bot.home.evolver, bot.home.plugins):
        folder.mkdir(parents=True)
    (work / "dice.py").write_text("SIDES = 6")
    git(work, "init", "--quiet", "--initial-branch=main")
    git(work, "add", ".")
    git(work, "commit", "--quiet", "--message=Add dice")
    git(work, "bundle", "create", "--quiet", bot.home.history, "--branches")
    (bot.home.plugins / "tea.py").write_text("# green")
    return bot.home.history.read_bytes()


def move(bot):
    bot.environment["METABOT_HOME"] = str(bot.folder / "elsewhere")
    return Home(bot.folder / "elsewhere")


async def test_an_export_can_be_cloned_and_imported(bot, bundle):
    result = await bot.metabot("shell", "export", "shell.bundle")
    git(bot.folder, *result.out.partition("To read it: git ")[2].split())
    assert (bot.folder / "my-shell/dice.py").read_text() == "SIDES = 6"
    assert refused(await bot.metabot("shell", "export", "shell.bundle"), "--replace")

    new = move(bot)
    assert refused(await bot.metabot("shell", "export", "none.bundle"), "no history yet")
    assert not list(bot.folder.glob("*none.bundle"))
    assert (await bot.metabot("shell", "import", "shell.bundle")).status == 0
    assert new.incoming_history.read_bytes() == bundle


async def test_what_is_no_history_is_refused(bot, bundle):
    with zipfile.ZipFile(bot.folder / "old.zip", "w") as archive:
        archive.writestr("manifest.json", "{}")
        archive.writestr("soul/identity.json", "{}")
    (bot.folder / "torn.bundle").write_bytes(bundle[:-30])
    (bot.folder / "notes.txt").write_text("hello")
    causes = {"old.zip": "neither a history", "torn.bundle": "cut short", "notes.txt": "git bundle"}
    for name, cause in (causes | {"absent": "No such file"}).items():
        assert refused(await bot.metabot("shell", "import", name), cause)
    assert not bot.home.incoming_history.exists()


@pytest.mark.parametrize("source", ["soul.zip", "unzipped"])
async def test_all_come_back_with_the_soul(bot, bundle, source):
    for scope in ("owner", "group:-5"):
        Shelf(bot.home, "todo", scope).write(Stored(data={"items": ["买茶"]}))
    await bot.metabot("soul", "export", "soul.zip")
    shutil.unpack_archive(bot.folder / "soul.zip", bot.folder / "unzipped")
    new = move(bot)
    Shelf(new, "todo", "owner").write(Stored(data={"items": ["newer"]}))
    assert (await bot.metabot("soul", "import", source)).status == 0
    assert Shelf(new, "todo", "group:-5").read().data == {"items": ["买茶"]}
    assert Shelf(new, "todo", "owner").read().data == {"items": ["newer"]}
    assert new.incoming_history.read_bytes() == bundle
    assert (new.plugins / "tea.py").read_text() == "# green"


async def test_a_bot_keeps_its_history_until_asked_and_its_plugins_always(bot, bundle):
    plugins = bot.home.plugins
    for name in ("gone.py", "linked.py"):
        (plugins / name).write_text("# archived")
    await bot.metabot("soul", "export", "soul.zip")
    (plugins / "tea.py").write_text("# black")
    (plugins / "gone.py").unlink()
    (plugins / "linked.py").unlink()
    (plugins / "linked.py").symlink_to(bot.folder / "outside")

    assert "metabot shell import soul.zip" in (await bot.metabot("soul", "import", "soul.zip")).out
    assert not bot.home.incoming_history.exists()
    assert "tea.py, which differs" in (await bot.metabot("shell", "import", "soul.zip")).out
    assert bot.home.incoming_history.read_bytes() == bundle
    assert (plugins / "tea.py").read_text() == "# black"
    assert (plugins / "gone.py").read_text() == "# archived"
    assert (plugins / "linked.py").is_symlink()
    assert not (bot.folder / "outside").exists()


@pytest.mark.parametrize("name", ["../owner.json", "todo/../../a.json", "/todo/a.json"])
def test_storage_is_put_back_only_into_its_own_folder(tmp_path, name):
    with pytest.raises(ValueError, match="damaged"):
        put_back(tmp_path / "storage", json.dumps({name: "{}"}).encode())
    assert not list(tmp_path.iterdir())


async def test_odd_files_spoil_no_archive(bot, bundle):
    plugins, secret = bot.home.plugins, bot.folder / "secret"
    secret.write_text("a key")
    bot.home.history.unlink()
    for link in (bot.home.history, plugins / "link.py"):
        link.symlink_to(secret)
    os.mkfifo(plugins / "pipe.py")
    (plugins / "folder.py").mkdir()
    (plugins / "large.py").write_bytes(b"#" * 2**20)
    for name in ("identity.json", "a\\b.py", "a\nb.py", "\udcff.py", f"{'n' * 240}.py", "茶.py"):
        (plugins / name).write_text("{}")

    export = await bot.metabot("soul", "export", "soul.zip")
    assert export.err.count("Left out") == 5
    with zipfile.ZipFile(bot.folder / "soul.zip") as archive:
        beside = {name for name in archive.namelist() if not name.startswith("soul/")}
    assert beside == {"manifest.json", "plugins/tea.py", "plugins/茶.py"}
    move(bot)
    assert (await bot.metabot("soul", "import", "soul.zip")).status == 0
