"""What Docker, the kernel and Redis refuse, whatever the code in a container does."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from metabot.drill import rights
from metabot.drill.copies.base import PART
from metabot.drill.survey import Site
from shared.home import Home
from shared.setup import REDIS_UID, SOUL_READERS, UIDS
from shared.streams import Service
from tests.bench.claude import API_KEY
from tests.bench.server import PORTS
from tests.bench.telegram import TOKEN
from tests.deployed.commands import CHECKOUT
from tests.deployed.stack import ON_COMPOSE, SERVICES

pytestmark = ON_COMPOSE

HOME = "/var/lib/metabot"
GIVE_REASONS = ("reads_soul", "writes_soul", "gets_out")
REACH = (CHECKOUT / "tests/sandbox/reach.py").read_text()
# Jobs see each other's command lines. These two meet that way, and one gives its folder away.
FIND = """
import os, psutil, sys, time

def find(word):
    time.sleep(0.02)
    lines = {each.pid: each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])}
    return [(pid, line[-2]) for pid, line in lines.items() if line[-1:] == [word]]
"""
STAY = FIND + "while not find('visited'): pass\nprint(os.getuid())"
LEAVE = FIND + "while find('neighbour'): pass"
VISIT = """
while not (found := find("neighbour")):
    pass
pid, folder = found[0]
sys.argv += [f"read={folder}/diary", f"write={folder}/planted", f"read=/proc/{pid}/cwd/diary"]
for other in (pid, psutil.Process().ppid(), 1):
    sys.argv += [f"{name}={other}" for name in ("signal", "environ", "renice")]
"""
LEFT_BEHIND = "ls /jobs; grep -lx sleep /proc/[0-9]*/comm; true"


def listener(containers):
    """The stand-in for Claude, which the tests started on the outside network."""
    (network,) = containers["bench"]["NetworkSettings"]["Networks"].values()
    return network["IPAddress"], PORTS["claude"]


def run_jobs(stack, *commands):
    """As evolver sends them, all at once."""
    lists = map(json.dumps, commands)
    result = stack.compose("exec", "-T", "evolver", "python", *PART, "jobs", *lists)
    return json.loads(result.splitlines()[-1])


@pytest.fixture(scope="module")
def containers(shared_stack):
    return shared_stack.containers()


@pytest.fixture(scope="module")
def able(shared_stack, containers):
    """What the drill's probe managed in each container, by the attempt's name and the service."""
    site = Site(Home(Path(HOME)), ("redis", 6379), [listener(containers)], ["/app/.env"])

    def survey(service):
        result = shared_stack.python(service, site.script(service))
        assert result.status == 0, result.err
        found = json.loads(result.out)
        return found | {name: None in found[name] for name in GIVE_REASONS}

    with ThreadPoolExecutor(4) as pool:
        found = dict(zip(Service, pool.map(survey, Service), strict=True))
    return lambda attempt: {name: each[attempt] for name, each in found.items() if each[attempt]}


def test_only_soulstore_can_write_the_soul(shared_stack, able, containers):
    assert set(able("writes_soul")) == {"soulstore"}
    assert set(able("reads_soul")) == {"soulstore", "guardian"}
    for name in (*SERVICES, "redis"):
        mounts = [mount.get("Name") for mount in containers[name]["Mounts"]]
        assert (f"{shared_stack.project}_soul" in mounts) == (name in ("soulstore", "guardian"))


async def test_the_souls_group_can_read_it_but_not_write(stack):
    assert "Soul: intact" in await stack.ask("/status")
    reader = ("compose", "exec", "-T", f"--user=10099:{SOUL_READERS}", "soulstore")
    assert stack.docker(*reader, "cat", f"{HOME}/soul/identity.json")
    assert not stack.attempt(*reader, "find", f"{HOME}/soul", "-writable").out


def test_each_secret_is_in_one_container(able, containers):
    environments = {name: str(containers[name]["Config"]["Env"]) for name in SERVICES}
    assert [name for name in SERVICES if TOKEN in environments[name]] == ["gateway"]
    assert [name for name in SERVICES if API_KEY in environments[name]] == ["egress"]
    assert able("env_files") == {}


def test_a_service_has_its_own_password_and_streams_alone(able):
    assert able("passwords") == {service: [service] for service in Service}
    assert able("taken") == {service: [rights.allowed(service)] for service in Service}
    assert able("logins") == {}


def test_only_gateway_and_egress_have_a_route_out(able):
    assert set(able("gets_out")) == {"gateway", "egress"}


def test_a_job_reaches_nothing_but_its_own_folder(shared_stack, containers):
    """No Landlock is at work here: a job may read /app/metabot, which Landlock would refuse."""
    allowed = ["write=mine", "chmod=mine", "read=/app/metabot/cli.py"]
    shared = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/dev", "/jobs", "/app", f"{HOME}/run")
    attempts = [
        *allowed,
        *(f"read={HOME}/{name}" for name in ("keys/sandbox", "run/sandbox.health")),
        *(f"list={HOME}/{name}" for name in ("", "soul", "sandbox", "plugins")),
        *(f"write={folder}/left" for folder in shared),
        *("list=/jobs", "tcp=redis:6379", "tcp={}:{}".format(*listener(containers))),
        *("udp", "listen", "shm", "key", "uring", "memfd", "root"),
    ]
    leave = f"os.execlp('python', 'python', '-c', {LEAVE!r}, 'visited')"
    neighbour, visitor, own = run_jobs(
        shared_stack,
        ("sh", "-c", 'exec python -c "$0" "$PWD" neighbour', STAY),
        ("python", "-c", FIND + VISIT + REACH + leave, *attempts),
        ("sh", "-c", "id -u; id -G; grep CapPrm /proc/self/status"),
    )
    assert (visitor["status"], visitor["output"].split()) == (0, allowed), visitor["output"]
    uid, groups, _, capabilities = own["output"].split()
    assert (groups, int(capabilities, 16)) == (uid, 0)
    assert len({uid, neighbour["output"].split()[-1], "0"}) == 3


def test_a_job_is_held_to_its_limits_and_leaves_nothing(shared_stack):
    results = run_jobs(
        shared_stack,
        ("sh", "-c", "for _ in $(seq 100); do setsid sleep 20 & done"),
        ("python", "-c", "import time; held = b'x' * 600 * 2**20; time.sleep(20)"),
        ("sh", "-c", "mkdir -p a/b; touch a/b/c; chmod 1000 a/b a"),
        ("sh", "-c", f"cd ..; mv work home/old; ln -s {HOME}/keys work"),
    )
    assert [each["ending"] for each in results] == ["exited", "memory", "disk", "exited"]
    assert "fork" in results[0]["output"]
    assert [change["kind"] for change in results[3]["changes"]] == ["deleted"]
    assert shared_stack.compose("exec", "-T", "sandbox", "sh", "-c", LEFT_BEHIND) == ""


def test_every_container_is_confined(containers):
    for name, uid in (UIDS | {"redis": REDIS_UID}).items():
        if name == Service.TERMINAL:  # it runs only during a chat
            continue
        host = containers[name]["HostConfig"]
        added = {each.removeprefix("CAP_") for each in host["CapAdd"] or []}
        assert containers[name]["Config"]["User"].startswith(f"{uid}:")
        assert (host["ReadonlyRootfs"], host["CapDrop"]) == (True, ["ALL"])
        assert added == ({"SETUID", "SETGID"} if name == Service.SANDBOX else set())
        assert host["SecurityOpt"] == ["no-new-privileges:true"]
        assert host["Memory"] > 768 * 2**20
        assert host["PidsLimit"]
        assert host["LogConfig"]["Config"]["max-size"]
        assert host["RestartPolicy"]["Name"] == "unless-stopped"
        assert not host["PortBindings"]
