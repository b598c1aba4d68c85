import asyncio
import json
import threading
from contextlib import closing

import pytest

from services.gateway.media import lingering
from services.soulstore.custody import Custody
from services.soulstore.documents import as_line
from services.soulstore.memory import conversations, database, finding
from services.soulstore.memory.chat_export import import_chat
from services.soulstore.memory.records import ImportedRecord
from shared.bus import Delivery, TryLater
from shared.streams import SOUL_COMMANDS, UPDATES
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Call, Fail, Say
from tests.bench.redis_server import local_redis
from tests.bench.waiting import until

SECRET = "zanzibar"


@pytest.fixture(scope="module")
def redis_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("redis")


@pytest.fixture(scope="module")
def redis(redis_folder):
    """A Redis whose files can be read, and are not compressed."""
    with local_redis(redis_folder) as server:
        server.client().config_set("rdbcompression", "no")
        yield server


def holding(folder, word):
    found = []
    for path in folder.rglob("*"):
        try:
            found += [path.name] * (word.encode() in path.read_bytes().lower())
        except (IsADirectoryError, FileNotFoundError):
            continue
    return found


async def test_forget_asks_then_erases_from_files_index_and_redis(bot, redis_folder):
    bot.claude.script(
        Say("Blue."), Call("remember", {"fact": "Hides gold abroad"}), Say("Noted."), Fail(400)
    )
    await bot.ask("What colour is the sky?")
    message = bot.telegram.say(OWNER, f"Can you keep this: my gold is in {SECRET}?")
    await bot.idle()
    bot.telegram.edit(OWNER, message, "Can you keep this: my gold is under the baobab?")
    await bot.ask(f"Is {SECRET} warm?")
    await bot.ask(f"/remember I fly to {SECRET.title()} in May")
    await bot.idle()
    assert holding(bot.soul, SECRET)
    assert holding(redis_folder, SECRET)
    assert bot.deployment.admin.xlen("dead.gateway") == 1

    assert "Erase 2 facts and 2 exchanges for good?" in await bot.ask(f"/forget {SECRET}")
    assert await bot.tap("Cancel") == "Cancelled."
    assert holding(bot.soul, SECRET)
    await bot.ask(f"/forget {SECRET}")
    assert "Erased." in await bot.tap("Erase")

    for word in (SECRET, "baobab", "hides gold"):
        assert holding(bot.soul, word) == []
        await until(lambda word=word: not holding(redis_folder, word))
    assert '"action":"erase"' in "".join(p.read_text() for p in (bot.soul / "ledger").iterdir())
    await bot.ask("Where is my gold?")
    assert "What colour is the sky?" in bot.prompt
    assert "baobab" not in bot.prompt


async def test_a_long_erasure_says_so_and_holds_up_no_other_chat(bot, monkeypatch):
    copied, may_end, copy = threading.Event(), threading.Event(), database.Scrub.copy

    def copy_slowly(scrub):
        copy(scrub)
        copied.set()
        may_end.wait(60)

    monkeypatch.setattr(database.Scrub, "copy", copy_slowly)
    monkeypatch.setattr(finding, "_ERASED_AT_ONCE", 0)
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    await bot.ask(f"/forget {SECRET}")
    try:
        assert "Erasing…" in await bot.tap("Erase")
        await until(copied.is_set)
        await bot.ask("Is snow cold?", GUEST)
        await bot.ask("Is it really?", GUEST)
        assert "Is snow cold?" in bot.prompt
        assert "Erasing…" in bot.texts()[-1]
    finally:
        may_end.set()
    await bot.hears("Erased.")
    assert holding(bot.soul, SECRET) == []
    await bot.ask("Are you sure?", GUEST)
    assert "Is snow cold?" in bot.prompt


@pytest.mark.parametrize("where", [(lingering, "forget"), (Delivery, "transaction")])
async def test_an_erasure_that_was_interrupted_is_finished(bot, monkeypatch, where):
    step = getattr(*where)

    def interrupted(first, *others):
        if isinstance(first, Delivery) and b"callback_query" not in first.body:
            return step(first, *others)
        monkeypatch.setattr(*where, step)
        raise TryLater

    monkeypatch.setattr(*where, interrupted)
    monkeypatch.setattr(finding, "_ERASED_AT_ONCE", 0)
    await bot.ask(f"/remember I was born in {SECRET}")
    await bot.ask(f"/forget {SECRET}")
    await bot.tap("Erase")
    await bot.hears("Erased.")
    assert sum("Erasing…" in text for text in bot.texts()) == 1
    assert holding(bot.soul, SECRET) == []
    assert bot.deployment.admin.keys("gateway:question:*") == []


async def test_a_scrub_that_met_a_full_disk_leaves_no_complaint_behind(bot, monkeypatch):
    finish = database.Scrub.finish

    def full_disk(_):
        monkeypatch.setattr(database.Scrub, "finish", finish)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(database.Scrub, "finish", full_disk)
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    await bot.ask(f"/forget {SECRET}")
    await bot.tap("Erase")
    await bot.hears("Erased.")
    assert holding(bot.soul, SECRET) == []
    assert bot.deployment.runtimes["soulstore"].problems() == []


async def test_an_erasure_waits_for_an_edit_that_came_before_it(bot, monkeypatch, redis_folder):
    message = bot.telegram.say(OWNER, f"Is {SECRET} warm?")
    await bot.idle()
    await bot.ask(f"/forget {SECRET}")
    record, tries = conversations.record, []

    def record_late(soul, command):
        tries.append(bot.deployment.admin.xlen(SOUL_COMMANDS.name))
        if tries.count(2) < 3 and bot.records():
            raise TryLater
        record(soul, command)

    monkeypatch.setattr(conversations, "record", record_late)
    bot.telegram.edit(OWNER, message, "Is a baobab tall?")
    await until(lambda: tries)
    assert "Erased." in await bot.tap("Erase")
    assert tries.count(2) == 3
    assert holding(bot.soul, "baobab") == []
    await until(lambda: not holding(redis_folder, "baobab"))


async def test_it_names_the_backups_that_still_hold_it(guarded):
    bot = guarded
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    backups = bot.deployment.home.backups
    before = set(backups.glob("soul-*.zip"))
    bot.clock.advance(24 * 3600)
    await until(lambda: set(backups.glob("soul-*.zip")) - before)
    [archive] = set(backups.glob("soul-*.zip")) - before
    await bot.ask(f"/forget {SECRET}")
    assert archive.name in await bot.tap("Erase")


async def test_people_forget_only_their_own_and_press_only_their_own_buttons(bot):
    for user in (OWNER, GUEST):
        await bot.ask(f"Is {SECRET} warm?", user)
    await bot.idle()
    await bot.ask(f"/forget {SECRET}")
    _, action = bot.telegram.buttons(OWNER)["Erase"]
    await bot.ask(f"/forget {SECRET}", GUEST)
    message = bot.telegram.messages(GUEST)[-1].id
    refusal = await bot.reply_to(lambda: bot.telegram.press(GUEST, message, action), GUEST)
    assert "no longer open" in refusal
    assert "0 facts and 1 exchange " in await bot.ask("/forget everything", GUEST)
    await bot.tap("Erase", GUEST)
    assert [record["scope"] for record in bot.records()] == ["owner"]
    assert "nothing like that" in await bot.ask(f"/forget {SECRET}", GUEST)


async def test_everything_is_what_there_was_when_it_was_asked(bot):
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    await bot.ask("/forget everything")
    await bot.ask("Is the kettle on?")
    await bot.idle()
    await bot.tap("Erase")
    assert [record["said"][0]["text"] for record in bot.records()] == ["Is the kettle on?"]


async def test_everything_is_asked_before_it_is_listed_and_a_press_waits(bot, monkeypatch):
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    may_list, list_turns = threading.Event(), finding.list_turns

    def held_up(soul, query):
        may_list.wait(30)
        return list_turns(soul, query)

    monkeypatch.setattr(finding, "list_turns", held_up)
    assert "1 exchange" in await bot.ask("/forget everything")
    bot.telegram.tap(OWNER, "Erase")
    await until(lambda: bot.deployment.admin.xlen(UPDATES.name))
    may_list.set()
    await bot.hears("Erased.")
    assert holding(bot.soul, SECRET) == []


async def test_everything_spares_a_turn_that_ends_before_it_is_listed(bot, monkeypatch):
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    list_turns = finding.list_turns

    def after_another_turn(soul, query):
        [log] = (bot.soul / "conversations").iterdir()
        another = json.dumps(bot.records()[0] | {"id": "another"}).encode() + b"\n"
        soul.write("record", "gateway", append={f"conversations/{log.name}": another})
        return list_turns(soul, query)

    monkeypatch.setattr(finding, "list_turns", after_another_turn)
    assert "1 exchange" in await bot.ask("/forget everything")
    assert "Erased." in await bot.tap("Erase")
    assert [record["id"] for record in bot.records()] == ["another"]


@pytest.mark.parametrize("meanwhile", ["an import", "silence"])
async def test_everything_that_cannot_be_listed_as_counted_is_void(bot, monkeypatch, meanwhile):
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    list_turns = finding.list_turns

    def disturbed(soul, query):
        if meanwhile == "silence":
            return None
        [log] = (bot.soul / "conversations").iterdir()
        place = {key: bot.records()[0][key] for key in ("at", "scope", "chat")}
        line = as_line(ImportedRecord(**place, id="old", speaker="owner", text="Long ago"))
        soul.write("import", "owner", append={f"conversations/{log.name}": line})
        return list_turns(soul, query)

    monkeypatch.setattr(finding, "list_turns", disturbed)
    bot.telegram.say(OWNER, "/forget everything")
    await bot.hears("that button erases nothing")
    assert "Nothing was changed" in await bot.tap("Erase")
    assert holding(bot.soul, SECRET)


async def test_forgetting_the_newer_fact_does_not_revive_the_older(bot):
    await bot.ask("/remember I live in Oslo")
    await bot.ask("/remember #1 I live in Bergen")
    await bot.ask("/forget #2")
    await bot.tap("Erase")
    known = await bot.ask("/memory")
    assert "Bergen" not in known
    assert "superseded" in known


async def test_a_disputed_log_blocks_it_and_a_copy_set_aside_is_scrubbed(bot):
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    [log] = (bot.soul / "conversations").iterdir()
    log.write_bytes(log.read_bytes() + b"{}\n")
    await until(lambda: bot.clock.advance(10) or "Restore" in bot.telegram.buttons(OWNER))
    assert "Nothing was erased" in await bot.ask(f"/forget {SECRET}")
    await bot.tap("Restore")
    await bot.ask(f"/forget {SECRET}")
    assert "Erased." in await bot.tap("Erase")
    assert holding(bot.soul, SECRET) == []


async def test_only_whole_words_select_and_every_one_counts(bot):
    for text in ("I am planning a wedding", "Ann is my aunt", "Jane Smith is my boss"):
        await bot.ask(f"/remember {text}")
    for text in ("Is Jane Smith in?", "Is Will Smith in?"):
        await bot.ask(text)
    await bot.idle()
    assert "1 fact and 0 exchanges" in await bot.ask("/forget ann")
    assert "0 facts and 1 exchange " in await bot.ask("/forget Will Smith")
    assert "0 facts and 1 exchange " in await bot.ask("/forget Will")


async def test_an_editors_backup_that_was_accepted_is_no_live_log_and_is_scrubbed(bot):
    await bot.ask(f"Is {SECRET} warm?")
    await bot.idle()
    [log] = (bot.soul / "conversations").iterdir()
    log.with_suffix(".jsonl.bak").write_bytes(log.read_bytes())
    await until(lambda: bot.clock.advance(10) or "Accept" in bot.telegram.buttons(OWNER))
    await bot.tap("Accept")
    await bot.ask("Is snow cold?")
    await bot.idle()
    assert "snow" in log.read_text()
    await bot.ask(f"/forget {SECRET}")
    await bot.tap("Erase")
    assert holding(bot.soul, SECRET) == []


async def test_what_was_forgotten_stays_so_through_another_import(bot, tmp_path):
    message = {"type": "message", "date": "2023-11-14T22:13:20", "from": "Me", "from_id": "user1"}
    export = {"id": 1, "type": "personal_chat", "messages": [message | {"id": 1, "text": SECRET}]}
    (tmp_path / "result.json").write_text(json.dumps(export))

    def bring_in():
        with closing(Custody(bot.soul, bot.clock)) as custody:
            import_chat(custody, tmp_path / "result.json", "1", lambda *_: None)

    await asyncio.to_thread(bring_in)
    await bot.ask(f"/forget {SECRET}")
    await bot.tap("Erase")
    await asyncio.to_thread(bring_in)
    assert holding(bot.soul, SECRET) == []
