"""What Docker, the kernel and Redis refuse, whatever the code in a container does."""

import pytest

from shared.setup import REDIS_UID, SOUL_READERS, UIDS
from shared.streams import STREAMS, Service, dead_letters
from tests.bench.claude import API_KEY
from tests.bench.server import PORTS
from tests.bench.telegram import TOKEN
from tests.deployed.stack import ON_COMPOSE, SERVICES

pytestmark = ON_COMPOSE

WRITE_TO_THE_SOUL = """
import tempfile
tempfile.TemporaryFile(dir="/var/lib/metabot/soul").close()
"""
READABLE_PASSWORDS = f"""
import os
names = {[service.value for service in Service]}
print(*(name for name in names if os.access(f"/var/lib/metabot/keys/{{name}}", os.R_OK)))
"""
ACCEPTED_STREAMS = """
import redis
password = open("/var/lib/metabot/keys/{service}").read()
client = redis.Redis("redis", username="{service}", password=password)
for name in {names}:
    try:
        client.xadd(name, dict(forged=1))
        print(name)
    except redis.exceptions.NoPermissionError:
        pass
"""


def output(result):
    assert result.status == 0, result.err
    return result.out.split()


async def test_only_soulstore_can_write_the_soul(stack):
    assert [name for name in SERVICES if not stack.python(name, WRITE_TO_THE_SOUL).status] == [
        "soulstore"
    ]
    for name in (*SERVICES, "redis"):
        mounts = [mount.get("Name") for mount in stack.inspect(name)[0]["Mounts"]]
        assert (f"{stack.project}_soul" in mounts) == (name in ("soulstore", "guardian"))


async def test_the_souls_group_can_read_it_but_not_write(stack):
    assert "Soul: intact" in await stack.ask("/status")
    reader = ("compose", "exec", "-T", f"--user=10099:{SOUL_READERS}", "soulstore")
    assert stack.docker(*reader, "cat", "/var/lib/metabot/soul/identity.json")
    assert not stack.attempt(*reader, "find", "/var/lib/metabot/soul", "-writable").out


async def test_each_secret_is_in_one_container(stack):
    environments = {name: str(stack.inspect(name)[0]["Config"]["Env"]) for name in SERVICES}
    assert [name for name in SERVICES if TOKEN in environments[name]] == ["gateway"]
    assert [name for name in SERVICES if API_KEY in environments[name]] == ["egress"]
    assert ".env" not in output(stack.python("cognition", "import os; print(*os.listdir('/app'))"))


@pytest.mark.parametrize("service", [service.value for service in Service])
async def test_a_service_has_its_own_password_and_streams_alone(stack, service):
    assert output(stack.python(service, READABLE_PASSWORDS)) == [service]
    forbidden = [stream.name for stream in STREAMS if stream.producer != service]
    forbidden += [dead_letters(other) for other in Service if other != service]
    forgery = ACCEPTED_STREAMS.format(service=service, names=forbidden)
    assert output(stack.python(service, forgery)) == []


async def test_only_gateway_and_egress_have_a_route_out(stack):
    (network,) = stack.inspect("bench")[0]["NetworkSettings"]["Networks"].values()
    dial = f"import socket; socket.create_connection({network['IPAddress'], PORTS['claude']}, 3)"
    assert [name for name in SERVICES if not stack.python(name, dial).status] == [
        "gateway",
        "egress",
    ]


async def test_every_container_is_confined(stack):
    for name, uid in (UIDS | {"redis": REDIS_UID}).items():
        if name == Service.TERMINAL:  # it runs only during a chat
            continue
        (container,) = stack.inspect(name)
        host = container["HostConfig"]
        assert container["Config"]["User"].startswith(f"{uid}:")
        assert (host["ReadonlyRootfs"], host["CapDrop"], host["CapAdd"]) == (True, ["ALL"], None)
        assert host["SecurityOpt"] == ["no-new-privileges:true"]
        assert host["Memory"] > 768 * 2**20
        assert host["PidsLimit"]
        assert host["LogConfig"]["Config"]["max-size"]
        assert host["RestartPolicy"]["Name"] == "unless-stopped"
        assert not host["PortBindings"]
