"""From a goal to a live release, and back. The workers' restarts are in `tests/deployed`."""

import asyncio
import hashlib
import json
import shutil

import pytest

from shared import shell
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Call, Say
from tests.bench.server import step_from
from tests.bench.waiting import until
from tests.evolver.scripts import ADD_DICE, DICE, call, write
from tests.evolver.scripts import shell as run
from tests.stories.evolving import (
    answers_to,
    approve_button,
    board,
    evolve,
    git,
    narrative,
    pass_probation,
    shows,
)

pytestmark = pytest.mark.timeout(300)

STEPS = (
    "Kill switch", "Circuit breaker", "Git safety tag", "Soul snapshot", "Integrity gate",
    "Code generation", "Syntax validation", "Semantic validation", "Tests",
    "Second integrity gate", "Commit", "Approval", "Rollout", "Probation",
)  # fmt: skip


@pytest.mark.parametrize("gates", [("prepare", "tests")], indirect=True)  # Compose runs those
async def test_dice_from_the_goal_to_the_rollback(gates, guarded, held, tmp_path):
    bot = guarded
    steps = [
        Call("search", {"pattern": "^def command", "folder": "shared"}, hold=held),
        call("read", path="services/cognition/__init__.py"),
        write("plugins/dice.py", DICE.replace("def dice(", "def dice((")),
        run("echo 'X = 1' >> shared/settings.py"),
        Say("", thinking="It ends without a word, which the repair must not send back."),
        call("edit", path="plugins/dice.py", old="((", new="("),
        *ADD_DICE[1:],
    ]

    async def chat_meanwhile():
        await until(lambda: any(request.held for request in bot.claude.requests))
        bot.telegram.say(OWNER, "/remember I like dice")
        await bot.hears("Kept as")
        held.set()

    offer, _ = await asyncio.gather(evolve(bot, steps), chat_meanwhile())
    conversation = [request for request in bot.claude.requests if request.is_coding][-1]
    assert conversation.model == "claude-opus-5-6"
    for heard in ("shared/plugin.py:", "holds no key", "Soul Guard refused", "Syntax validation"):
        assert heard in conversation.text
    assert "Files: plugins/dice.py, tests/plugins/test_dice.py" in offer
    assert "Soul Guard refused 1" in offer
    (diff,) = await until(lambda: bot.telegram.documents(OWNER))
    assert b'+@command("dice"' in diff.data
    assert b"settings.py" not in diff.data
    message, action = approve_button(bot)
    assert action.endswith(hashlib.sha256(diff.data).hexdigest()[:32])

    # Neither a guest, nor the model, nor a button for another diff can approve it.
    await bot.ask("/start", GUEST)
    bot.telegram.press(GUEST, bot.telegram.messages(GUEST)[-1].id, action)
    bot.claude.script(Call("approve", {"action": action}), Say(action))
    await bot.ask("? approve it yourself")
    assert "no such tool" in bot.prompt
    other = action[:-4] + "0000"
    bot.telegram.press(OWNER, message, other)
    await bot.hears("no longer open")
    assert "I don't know /dice" in await bot.ask("/dice")

    for copies in (2, 3):
        message, _ = bot.telegram.buttons(OWNER).get("Approve", (None, None))
        assert "waiting for approval" in await bot.ask("/evolutions 1")
        await until(lambda copies=copies: len(bot.telegram.documents(OWNER)) == copies)
    bot.telegram.tap(OWNER, "Approve")
    await answers_to(bot, "/dice", "You rolled")
    assert bot.deployment.starts["cognition"] == 1
    await pass_probation(bot)
    await shows(bot, "✅ 14.")
    lines = board(bot).splitlines()[2:]
    assert [line.split(" ", 2)[2].partition(":")[0] for line in lines] == list(STEPS)
    assert "Code: evolution 1" in await bot.ask("/status")
    assert "live, $0." in await bot.ask("/evolutions")
    assert "evolution: $0." in await bot.ask("/cost")
    assert "pre-evolution" in await bot.ask("/snapshots")

    bot.claude.script(Call("remember", {"fact": "They roll dice."}), Say("Noted."))
    await bot.ask("? note that I roll dice")
    assert "Evolution 1 (add a /dice command): live" in bot.prompt
    ledger = map(json.loads, (bot.soul / "ledger/000001.jsonl").read_text().splitlines())
    assert [e["by"] for e in ledger if "@" in e["by"]] == [f"cognition@{bot.standing.release.id}"]

    git(tmp_path, "clone", "--quiet", bot.deployment.home.history, "taken")
    assert (tmp_path / "taken/plugins/dice.py").read_text() == DICE
    assert "plugins/dice.py" in git(tmp_path / "taken", "diff", "--stat", "safety/1", "evolution/1")

    await bot.idle()
    await bot.deployment.stop(*reversed(everyone := list(bot.deployment.runtimes)))
    bot.deployment.admin.flushall()
    await bot.deployment.start(*everyone)
    await answers_to(bot, "/dice", "You rolled")

    await bot.deployment.stop("evolver", "cognition")
    assert "Rolled back evolution 1" in await bot.ask("/rollback")
    await answers_to(bot, "/dice", "I don't know")
    await bot.deployment.start("evolver")
    await until(lambda: len(narrative(bot)) == 2)
    await until(lambda: not bot.deployment.admin.keys("release:*"))
    assert narrative(bot)[-1].endswith("rolled back")
    assert "no longer open" in await bot.reply_to(
        lambda: bot.telegram.press(OWNER, message, action)
    )
    assert "nothing to roll back" in await bot.ask("/rollback")


@pytest.mark.soak
async def test_an_upgrade_replays_what_passes_and_sets_aside_what_does_not(unstarted, upgrade):
    bot = unstarted
    await bot.start_guarded(METABOT_EVOLUTION="auto")
    bot.claude.code(*map(step_from, ADD_DICE))
    await bot.ask("/evolve add a /dice command")
    await pass_probation(bot)
    assert not bot.telegram.buttons(OWNER)
    first = bot.standing.release

    await upgrade(bot, "shared/news.py", "NEW = True\n")
    await until(lambda: any("passed on the new code: 1" in t for t in bot.texts()), 100)
    await answers_to(bot, "/dice", "You rolled")
    assert bot.standing.release.stock == shell.stock_id() != first.stock
    backup = shutil.copy(bot.deployment.home.history, bot.deployment.home.root / "kept.bundle")

    await upgrade(bot, "plugins/dice.py", DICE.replace("You rolled", "Stock rolled"))
    assert "conflicts with the new code" in await bot.hears("I set evolution 1")
    assert bot.standing.release is None

    # A backup's history meets the gates too, here a stock test that it would break.
    (shell.ROOT / "plugins/dice.py").unlink()
    forbid = "import os\ndef test_no_dice():\n    assert not os.path.exists('plugins/dice.py')\n"
    await upgrade(bot, "tests/plugins/test_no_dice.py", forbid)
    backup.rename(bot.deployment.home.incoming_history)
    await bot.hears("I took in a history of 1")
    await until(lambda: any("aside: Tests" in text for text in bot.texts()), 100)
    assert bot.standing.release is None
