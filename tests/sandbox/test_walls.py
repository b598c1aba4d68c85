"""Landlock and seccomp, as under `metabot up`. tests/deployed/test_walls.py has Compose's walls."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from services.sandbox.runner import Job
from shared.shell import ROOT
from shared.tasks import side_task
from tests.bench.waiting import until

REACH = Path(__file__).with_name("reach.py").read_text()
OF_A_FILE = ("read", "write", "truncate", "link", "chmod", "chmod2", "utime", "xattr", "watch")
OF_A_PROCESS = ("signal", "environ", "prlimit", "renice", "pin")
OF_THE_KERNEL = ("udp", "listen", "shm", "key", "uring", "memfd", "ioctl")
SOME_MACHINES_LACK = ("xattr", "key", "uring", "fastopen")
INVENTORY = """
import os, signal, sys
print(sorted(os.environ), len(os.listdir("/proc/self/fd")), sys.dont_write_bytecode)
print(signal.set_wakeup_fd(-1), [signal.getsignal(n) for n in (signal.SIGTERM, signal.SIGCHLD)])
print(sys.path[0] == os.getcwd(), sys.argv, __name__, repr(sys.stdin.read()), "牙")
sys.exit("the end")
"""


def python(code, *arguments, **options):
    command = [sys.executable, "-P", "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def script(code, *arguments, forked):
    return Job(("python", "script.py", *arguments), {"script.py": code.encode()}, forked=forked)


def confined(arguments):
    return (
        f"from pathlib import Path\nfrom shared.confinement import confine\nconfine({arguments})\n"
    )


@pytest.fixture
def attempts(deployment):
    """On a file, sockets and a process of this test's."""
    soul = deployment.home.soul / "identity.json"
    soul.write_text("{}")
    soul.chmod(0o644)
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as short,  # a socket's path has to be
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as mailbox,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        mailbox.bind(f"{short}/box")
        yield [
            *(f"{name}={soul}" for name in OF_A_FILE),
            *(f"{name}=127.0.0.1:{listener.getsockname()[1]}" for name in ("tcp", "fastopen")),
            *(f"{name}={short}/box" for name in ("unix", "pair")),
            *(f"{name}={bystander.pid}" for name in OF_A_PROCESS),
            *OF_THE_KERNEL,
            f"read={deployment.home.password('sandbox')}",
            f"read={ROOT}/pyproject.toml",
            f"list={deployment.home.root}",
            f"write={short}/new",
        ]


@pytest.mark.parametrize("forked", [False, True])
async def test_a_job_reaches_nothing_that_it_would_unconfined(runner, attempts, tmp_path, forked):
    result = await runner.run(script(REACH, *attempts, forked=forked))
    assert (result.status, result.output) == (0, "")
    refused_anyway = set(attempts) - set(python(REACH, *attempts, cwd=tmp_path))
    assert [each for each in refused_anyway if not each.startswith(SOME_MACHINES_LACK)] == []


async def test_a_forked_script_has_no_more_than_a_new_python(runner):
    new, forked = [await runner.run(script(INVENTORY, forked=each)) for each in (False, True)]
    assert (new.status, new.output.splitlines()[-1]) == (1, "the end")
    assert forked == new


def test_a_worker_reaches_its_ports_and_nothing_else(attempts, jobs):
    with socket.create_server(("127.0.0.1", 0)) as redis:
        port = redis.getsockname()[1]
        code = confined(f"writable=[Path.cwd()], tcp_ports=[{port}]")
        code += "import psutil, ssl, zoneinfo\npsutil.Process().memory_info()\n"
        code += "ssl.create_default_context(), zoneinfo.ZoneInfo('Asia/Tokyo')\n"
        allowed = [f"tcp=127.0.0.1:{port}", "write=mine"]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        assert python(code + REACH, *attempts, *allowed, cwd=jobs, env=environment) == allowed


def test_secrets_under_a_readable_folder_stay_hidden(tmp_path):
    prefix = tmp_path / "usr"
    checkout, home = prefix / "src/bot", prefix / "var/home"
    shutil.copytree(ROOT / "shared/confinement", checkout / "shared/confinement")
    secrets = [checkout / ".env", checkout / "backups/soul.zip", home / "keys/egress"]
    public = [prefix / "var/other", checkout / "shared/__init__.py"]
    for path in (*secrets, *public):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (prefix / "shortcut").symlink_to(home)
    code = confined(f"writable=[], readable=[Path('{prefix}'), Path('{checkout}')]") + REACH
    attempts = [f"list={home}", *(f"read={path}" for path in (*secrets, *public))]
    environment = {"PYTHONPATH": str(checkout), "METABOT_HOME": str(home)}
    assert python(code, *attempts, cwd="/", env=environment) == [f"read={each}" for each in public]


async def test_a_job_sees_neither_another_job_nor_the_environment(runner, jobs, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-of-the-test")
    async with side_task(runner.run(Job(("sleep", "20"), {"diary": b"x"}, seconds=20))):
        (diary,) = await until(lambda: list(jobs.glob("*/work/diary")))
        attempts = f"read={diary}", f"list={jobs}", f"write={diary.parent}/planted"
        reach, env = await asyncio.gather(
            runner.run(Job(("python", "-c", REACH, *attempts))), runner.run(Job(("env",)))
        )
    assert (reach.status, reach.output) == (0, "")
    assert "HOME=" in env.output
    assert "sk-of-the-test" not in env.output


def test_a_process_with_a_second_thread_is_not_half_confined():
    code = (
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    )
    with pytest.raises(AssertionError, match="would stay unconfined"):
        python(code + confined("writable=[]"), env={"PYTHONPATH": str(ROOT)})
