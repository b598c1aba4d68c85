"""What counts against a release, and what does not."""

import asyncio
import signal
from contextlib import contextmanager

import pytest

from shared.releases import EVERY_WORKER, Death
from tests.bench.waiting import until
from tests.deployed.local_bot import has_ended
from tests.launcher.rig import puppet

HOG = "[sys.executable, '-c', 'import time; x = b\"x\" * 80 * 2**20; time.sleep(60)']"
FAULTS = {
    "a syntax error": ("start", "def", {}),
    "a quiet exit at start": ("start", "", {}),
    "never ready": ("start", "time.sleep(60)", {"start": 0.3}),
    "a quiet exit later": ("crash", "beat()", {}),
    "an endless loop": ("hang", "beat(); time.sleep(60)", {"hang": 0.3}),
    "a hog": ("memory", "x = b'x' * 80 * 2**20; live()", {"memory_mb": 60}),
}


@pytest.mark.parametrize("fault", FAULTS)
async def test_three_deaths_in_a_row_end_on_stock_without_guardian(rig, fault):
    how, script, limits = FAULTS[fault]
    release = rig.post(rig.store(puppet(script)))
    launcher = rig.launch_brisk(**limits)
    await launcher.says(code="", declined=release.code)
    await launcher.has_looked_again()
    assert launcher.report.death == Death(code=release.code, how=how, in_a_row=3)
    assert launcher.starts == 4

    rig.post(None, switching=EVERY_WORKER)
    await launcher.says(code="", declined=None, death=None)
    assert launcher.starts == 4


async def test_a_hog_cannot_hide_in_a_child_of_its_own_session(rig):
    rig.post(rig.store(puppet(f"subprocess.Popen({HOG}, start_new_session=True); live()")))
    prelude = "from services.launcher import worker; worker._CENSUS_SECONDS = 0"
    launcher = rig.launch_brisk(prelude=prelude, memory_mb=60, deaths=1, tick=0.5)
    await launcher.says()
    (hog,) = await until(launcher.worker.children)
    assert (await launcher.says(code="")).death.how == "memory"
    await until(lambda: has_ended(hog))


async def test_a_crowded_host_gives_a_slow_start_more_time(rig):
    release = rig.post(rig.store(puppet("time.sleep(0.6); live()")))
    crowded = "import os; os.getloadavg = lambda: [200 * os.cpu_count()] * 3"
    launcher = rig.launch_brisk(prelude=crowded, start=0.3, most_stretch=200, deaths=1)
    assert (await launcher.says(is_ready=True)).code == release.code


async def test_a_steady_run_forgives(rig):
    release = rig.post(rig.store(puppet()))
    launcher = rig.launch_brisk(steady=1)
    for _ in range(2):
        await launcher.says(is_ready=True, death=None)
        launcher.worker.kill()
        await launcher.says(death=Death(code=release.code, how="crash", in_a_row=1))


@pytest.mark.parametrize(
    ("script", "limits"),
    [("live()", {"drain": 0.3}), ("beat(); time.sleep(600)", {"stale": 0.2, "drain": 600})],
    ids=["after the drain", "sooner if stale"],
)
async def test_a_worker_that_will_not_stop_is_killed(rig, script, limits):
    rig.post(rig.store(puppet(f"signal.signal(signal.SIGTERM, signal.SIG_IGN); {script}")))
    launcher = rig.launch_brisk(hang=600, hurried_drain=0.2, **limits)
    await until(rig.deployment.home.health("cognition-1").exists)
    await launcher.has_looked_again()
    await launcher.says(is_ready="stale" not in limits)
    cure = rig.post(rig.store(puppet()), switching=EVERY_WORKER)
    assert (await launcher.serves(cure)).death is None


@contextmanager
def redis_refusing(rig):
    admin = rig.deployment.admin
    admin.execute_command("ACL SETUSER cognition off")
    admin.client_kill_filter(user="cognition")
    try:
        yield
    finally:
        admin.execute_command("ACL SETUSER cognition on")


async def test_redis_being_away_kills_nothing_and_counts_against_nobody(rig):
    release = rig.post(rig.store(puppet()))
    launcher = rig.launch_brisk(hang=1)
    await launcher.serves(release)
    worker = launcher.worker
    with redis_refusing(rig):
        worker.suspend()
        await asyncio.sleep(2)  # the outage itself
        assert not has_ended(worker)
    await until(lambda: launcher.starts == 2)  # it stayed silent
    await launcher.has_looked_again()
    assert (await launcher.serves(release)).death is None


async def test_a_launcher_that_starts_waits_for_redis_to_say_what_runs(rig):
    release = rig.post(rig.store(puppet()))
    with redis_refusing(rig):
        staying, going = rig.launch_brisk("cognition-1"), rig.launch_brisk("cognition-2")
        await until(lambda: "redis_away" in staying.log and "redis_away" in going.log)
        going.process.terminate()
        assert await going.status() == 0
    await staying.serves(release)
    assert (staying.starts, going.starts) == (1, 0)


async def test_a_wipe_changes_no_code_and_is_no_fault_of_the_release(rig):
    release = rig.post(rig.store(puppet()))
    launcher = rig.launch_brisk()
    await launcher.serves(release)
    rig.deployment.admin.flushall()
    await launcher.has_looked_again()
    assert launcher.starts == 1
    launcher.worker.kill()  # the real one exits, having lost its consumer group
    assert (await launcher.says(code="", declined=release.code)).death is None


async def test_a_pause_of_the_whole_container_is_no_hang(rig):
    release = rig.post(rig.store(puppet()))
    launcher = rig.launch_brisk(hang=1.5)
    await launcher.serves(release)
    worker = launcher.worker
    worker.suspend()
    await launcher.has_looked_again()
    launcher.process.send_signal(signal.SIGSTOP)
    await asyncio.sleep(2)  # the pause itself
    launcher.process.send_signal(signal.SIGCONT)
    await launcher.has_looked_again()
    worker.resume()
    assert (launcher.report.death, launcher.starts) == (None, 1)


@pytest.mark.soak
async def test_the_real_worker_outlasts_a_wipe_on_its_release(rig):
    files = {"services/cognition/note.txt": "evolved"}
    release = rig.post(rig.store(files))
    launcher = rig.launch()
    await launcher.serves(release)
    rig.deployment.admin.flushall()
    rig.post(rig.store(files, id=release.id, code=release.code))
    await until(lambda: launcher.starts == 2, 90)
    await launcher.has_looked_again()
    assert (await launcher.serves(release)).death is None
