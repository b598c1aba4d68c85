"""How the launcher itself ends, and what its worker can reach."""

import os
import signal
import socket

import pytest

from shared.confinement import obstacle
from shared.shell import ROOT
from shared.streams import Service
from tests.bench.waiting import until
from tests.deployed.local_bot import has_ended
from tests.launcher.rig import puppet


async def test_it_ends_with_a_stock_worker(rig):
    launcher = rig.launch_brisk()
    await launcher.says()
    launcher.worker.kill()
    assert await launcher.status() == 128 + signal.SIGKILL
    assert (launcher.report.leaving, launcher.report.death) == (True, None)


async def test_a_bad_setting_is_left_to_the_owner(rig):
    rig.environment["METABOT_TIMEZONE"] = "Nowhere"
    launcher = rig.launch()
    assert await launcher.status() == os.EX_CONFIG
    assert "METABOT_TIMEZONE should be" in launcher.log


async def test_restart_ends_it_whatever_the_release_makes_of_that(rig):
    release = rig.post(rig.store(puppet()), epoch="one")
    launcher = rig.launch_brisk()
    await launcher.serves(release)
    rig.post(release, epoch="two")
    assert await launcher.status() == 0
    assert (launcher.report.leaving, launcher.report.death) == (True, None)


async def test_a_worker_that_obeys_restart_first_has_not_crashed(rig):
    script = "signal.signal(signal.SIGUSR1, lambda *_: sys.exit(0)); live()"
    release = rig.post(rig.store(puppet(script)), epoch="one")
    launcher = rig.launch_brisk(tick=600)
    await launcher.serves(release)
    rig.post(release, epoch="two")
    launcher.worker.send_signal(signal.SIGUSR1)
    assert await launcher.status() == 0
    assert (launcher.report.death, launcher.starts) == (None, 1)


async def test_nothing_outlives_a_killed_launcher(rig):
    release = rig.post(rig.store(puppet("subprocess.Popen(['sleep', '60']); live()")))
    launcher = rig.launch_brisk()
    await launcher.serves(release)
    family = [launcher.worker, *launcher.worker.children()]
    launcher.process.kill()
    await until(lambda: all(map(has_ended, family)))
    assert len(family) == 2


@pytest.mark.skipif(bool(obstacle()), reason="workers cannot be confined here")
async def test_a_worker_reaches_redis_and_its_own_home_and_nothing_else(rig, tmp_path):
    home, port = rig.deployment.home, rig.deployment.redis.port
    (home.soul / "identity.json").write_text("{}")
    (tmp_path / ".env").write_text("A=1")
    rig.environment["PYTHONPATH"] = f"{ROOT}:{tmp_path}"
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        (home.soul / "identity.json").open() as held,
    ):
        script = f"""
            import socket
            tries = dict(
                own_key=lambda: open(home / "keys/cognition"),
                redis=lambda: socket.create_connection(("127.0.0.1", {port})),
                listener=lambda: socket.create_connection({listener.getsockname()}),
                other_key=lambda: open("{home.password(Service.GUARDIAN)}"),
                read_soul=lambda: open("{home.soul}/identity.json"),
                write_soul=lambda: open("{home.soul}/new.json", "w"),
                env_file=lambda: open("{tmp_path}/.env"),
                checkout=lambda: open("{ROOT}/pyproject.toml"),
                inherited=lambda: os.read({held.fileno()}, 2) == b"{{}}",
                own_code=lambda: open(__file__, "a"),
            )
            def works(name):
                try:
                    return tries[name]()
                except OSError:
                    return False
            live(" ".join(filter(works, tries)))
        """
        release = rig.post(rig.store(puppet(script)))
        await rig.launch(pass_fds=[held.fileno()]).serves(release)
    assert home.health("cognition-1").read_text() == "own_key redis"


async def test_a_link_or_a_pipe_for_a_health_file_is_not_followed(rig):
    secret = rig.deployment.home.password(Service.GUARDIAN)
    launcher = rig.launch_brisk(start=0.5, hang=0.5, deaths=1)
    await launcher.says()
    for script in (f"health.symlink_to('{secret}')", "os.mkfifo(health)"):
        release = rig.post(rig.store(puppet(f"{script}; time.sleep(60)")), switching="*")
        assert (await launcher.says(declined=release.code)).death.how == "start"
