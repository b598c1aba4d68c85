"""Which code runs, and when that changes."""

import asyncio
import subprocess
import sys

import pytest

from shared.releases import EVERY_WORKER, Overlay
from shared.shell import COGNITION, CORE, ROOT
from tests.bench.bot import OWNER, stand_ins
from tests.bench.claude import Say
from tests.bench.waiting import until
from tests.launcher.rig import puppet

SHOUTING = """
from services.cognition.turn import Turn

take = Turn.take

async def shout(*arguments):
    said = await take(*arguments)
    return said.model_copy(update={"text": said.text.upper()})

Turn.take = shout
"""


async def test_a_running_turn_is_finished_and_the_next_gets_the_release(rig):
    main = f"{COGNITION}__main__.py"
    release = rig.store(
        {
            f"{COGNITION}loud/shouting.py": SHOUTING,
            main: f"import services.cognition.loud.shouting\n{(ROOT / main).read_text()}",
        }
    )
    async with stand_ins(rig.deployment) as bot:
        launcher, hold = rig.launch(), asyncio.Event()
        await rig.deployment.start("soulstore", "egress", "gateway")
        assert (await launcher.serves(None)).rss_mb > 50
        assert bot.health("cognition-1") == "ok"
        bot.claude.script(Say("Slowly.", hold=hold), Say("Quickly."))
        bot.telegram.say(OWNER, "? how do snails move")
        await bot.model_is_writing()

        rig.post(release, switching="cognition-1")
        await until(lambda: "event=draining" in launcher.log)
        hold.set()
        await launcher.serves(release)
        await bot.ask("? and hares")
        assert bot.texts() == ["Slowly.", "QUICKLY."]
        assert len(bot.claude.answers) == 2

        launcher.process.terminate()
        assert await launcher.status() == 0
        assert launcher.report.leaving
        assert launcher.log.count("event=stopped") == 2


async def test_a_worker_waits_for_its_name_and_plugins_restart_nothing(rig):
    old, new = rig.post(rig.store(puppet())), rig.store(puppet())
    one, two = rig.launch_brisk("cognition-1"), rig.launch_brisk("cognition-2")
    await one.serves(old), await two.serves(old)

    rig.post(new, switching="cognition-2")
    await two.serves(new)
    await one.has_looked_again()
    assert one.starts == 1

    rig.post(rig.store(puppet(), code=new.code), switching=EVERY_WORKER)
    await one.serves(new)
    await two.has_looked_again()
    assert two.starts == 2
    assert len(list(rig.temp.iterdir())) == 2

    rig.post(old)
    one.worker.kill()  # dead anyway, so it need not wait
    assert (await one.serves(old)).death is None


async def test_only_what_is_on_the_allow_list_is_laid_over_the_stock(rig):
    seen = """
        import shared.tiers, services
        here = pathlib.Path(__file__).parent
        changed = [p for p in (shared.tiers.__file__, services.__file__, here / "core/memory.py")
                   if pathlib.Path(p).read_text() == "# changed"]
        live(f"{changed} {(here / 'turn.py').exists()} {(here / 'service.py').exists()}")
    """
    forbidden = ["shared/tiers.py", "services/__init__.py", f"{CORE}memory.py"]
    forbidden.append(f"{COGNITION}../__init__.py")
    files = puppet(seen) | dict.fromkeys(forbidden, "# changed") | {f"{COGNITION}turn.py": None}
    release = rig.post(rig.store(files))
    await rig.launch_brisk().serves(release)
    assert rig.deployment.home.health("cognition-1").read_text() == "[] False True"


async def test_a_release_is_declined_for_as_long_as_it_cannot_run(rig):
    foreign = rig.post(rig.store(puppet(), stock="another"))
    launcher = rig.launch_brisk()
    await launcher.says(code="", declined=foreign.code)

    missing = rig.store(puppet())
    rig.evolver.delete(missing.key)
    rig.post(missing, switching=EVERY_WORKER)
    await launcher.says(code="", declined=missing.code)
    rig.post(missing)
    await launcher.has_looked_again()
    rig.evolver.set(missing.key, Overlay(files=puppet()).model_dump_json())
    await launcher.says(code="", declined=None)
    assert launcher.starts == 1

    rig.post(missing, switching="cognition-1")
    await launcher.serves(missing)
    rig.post(foreign, switching="cognition-1")
    await launcher.says(code="", declined=foreign.code)


@pytest.mark.parametrize(
    "prelude",
    [
        "import shared.confinement as c; c.obstacle = lambda: 'no Landlock'",
        "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (50_000, 50_000))",
    ],
    ids=["no walls", "no room"],
)
async def test_stock_runs_where_a_release_cannot(rig, prelude):
    rig.environment["METABOT_CONTAINED"] = "false"
    release = rig.post(rig.store(puppet() | {f"{COGNITION}large.txt": "x" * 60_000}))
    launcher = rig.launch_brisk(prelude=prelude)
    await launcher.says(code="", declined=release.code)
    await launcher.has_looked_again()
    assert (launcher.starts, launcher.report.declined) == (1, release.code)


def test_the_launcher_imports_no_worker_and_no_large_library():
    script = "import sys, services.launcher.service; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert not {"services.cognition", "faststream", "aiogram", "anthropic"} & set(loaded)
