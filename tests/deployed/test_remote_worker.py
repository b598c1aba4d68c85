"""The recipe of docs/scaling.md. The other host is a second checkout on a network of its own."""

import secrets
import shutil
from contextlib import contextmanager

import pytest

from tests.bench.waiting import until
from tests.deployed.commands import OWNER, run
from tests.deployed.evolving import Evolving
from tests.deployed.stack import ON_COMPOSE, Stack, check_out
from tests.evolver.scripts import DONE, SIGN_ANSWERS

pytestmark = ON_COMPOSE

# In place of a published port, the door joins the other host's network.
UNPUBLISHED = "services: {door: {ports: !reset []}}"
KNOCK = """
import socket, sys
with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:
    print("connected", flush=True)
    link.sendall(b"PING\\r\\n")
    print(link.recv(100))
"""
# A door that has a certificate but not the key. It answers each line backwards.
IMPOSTOR = """
cd /tmp; openssl req -x509 -newkey ed25519 -nodes -subj /CN=home -keyout k -out c
openssl s_server -accept 7379 -cert c -key k -rev >/dev/null 2>&1 &
until openssl s_client -connect localhost:7379 </dev/null; do sleep 0.1; done
"""


@contextmanager
def open_door(stack, *files):
    """Gives its key."""
    key = secrets.token_hex(32)
    stack.write_env(COMPOSE_PROFILES="door", DOOR_KEY=key)
    try:
        stack.compose(*files, "up", "--detach", "--no-deps", "door")
        yield key
    finally:
        stack.attempt("compose", "down", "--timeout=0", "door")
        stack.attempt("rmi", "--no-prune", f"{stack.project}-door")
        stack.write_env()


@pytest.fixture
def key(stack):
    (stack.folder / "unpublished.yml").write_text(UNPUBLISHED)
    with open_door(stack, "--file=docker-compose.yml", "--file=unpublished.yml") as key:
        yield key


@pytest.fixture
def far(stack, key, tmp_path):
    """The other host, which has the only worker."""
    check_out(stack.folder, tmp_path)
    far = Stack(tmp_path / "remote")
    far.settings = {
        "COMPOSE_PROJECT_NAME": far.project,
        "DOOR_HOST": "home",
        "DOOR_KEY": key,
        "WORKER_PASSWORD": stack.compose(
            "exec", "-T", "cognition", "cat", "/var/lib/metabot/keys/cognition"
        ),
    }
    far.write_env()
    door = stack.inspect("door")[0]["Id"]
    try:
        far.compose("up", "--detach")
        stack.docker("network", "connect", "--alias=home", f"{far.project}_outside", door)
        stack.compose("stop", "cognition")
        yield far
    finally:
        print(far.attempt("compose", "logs", "--tail=30").out)
        stack.docker("start", *(each["Id"] for each in stack.inspect("cognition")))
        far.attempt("compose", "stop", "cognition")  # or guardian would report it missing
        stack.attempt("network", "disconnect", f"{far.project}_outside", door)
        far.attempt("compose", "down", "--timeout=0")
        stack.attempt("rmi", "--no-prune", f"{far.project}-link", f"{far.project}-shell")


def knock(far, service, host, port):
    return far.attempt("compose", "exec", "-T", service, "python", "-c", KNOCK, host, str(port))


def relink(far, **changes):
    far.write_env(**changes)
    far.compose("up", "--detach", "--no-deps", "link")


async def test_a_worker_elsewhere_answers_and_reaches_only_redis_and_egress(stack, far):
    await stack.ask("? where are you", answer="^echo: where are you$")
    assert "event=routed" in far.logs("cognition")

    assert "NOAUTH" in knock(far, "cognition", "redis", 6379).out
    networks = stack.inspect("door")[0]["NetworkSettings"]["Networks"]
    door = networks[f"{far.project}_outside"]["IPAddress"]
    without_tls = knock(far, "link", door, 7379).out
    assert "connected" in without_tls
    assert "NOAUTH" not in without_tls
    assert "connected" not in knock(far, "cognition", door, 7379).out


@pytest.mark.soak
async def test_a_worker_elsewhere_needs_the_key_outlasts_a_cut_and_evolves(stack, far):
    relink(far, DOOR_KEY=secrets.token_hex(32))
    assert "NOAUTH" not in knock(far, "cognition", "redis", 6379).out
    relink(far, DOOR_HOST="127.0.0.1")
    far.compose("exec", "-T", "link", "sh", "-c", IMPOSTOR)
    assert "GNIP" not in knock(far, "cognition", "redis", 6379).out
    relink(far)
    far.compose("restart", "cognition")
    await stack.ask("? who made you", answer="^echo: who made you$")

    network, door = f"{far.project}_outside", stack.inspect("door")[0]["Id"]
    stack.docker("network", "disconnect", network, door)
    await stack.bench.say(OWNER, "? are you still out there")
    await until(lambda: "redis_away" in far.compose("logs", "--tail=1", "cognition"), 60)
    stack.docker("network", "connect", "--alias=home", network, door)
    await stack.hears("echo: are you still out there")

    evolving = Evolving(stack)
    await evolving.start("sign your answers", [SIGN_ANSWERS, DONE])
    await evolving.approve()
    await evolving.reaches("✅ 13. Rollout")
    assert await stack.ask("? who made you", answer="^echo") == "echo: who made you (evolved)"
    await stack.ask("/rollback", answer="^Rolled back evolution")


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to speak TLS with a key")
async def test_the_published_door_is_on_loopback_and_opens_only_to_its_key(stack):
    def answer(port, key, request):
        client = ["openssl", "s_client", "-quiet", "-tls1_2", "-connect", f"127.0.0.1:{port}"]
        command = [*client, "-psk_identity", "worker", "-psk", key]
        return run(command, stack.folder, stack.environment, request).out

    ping, get = "PING\r\nQUIT\r\n", "GET / HTTP/1.0\r\n\r\n"
    with open_door(stack) as key:
        assert stack.inspect("door")[0]["NetworkSettings"]["Ports"] == {
            f"{port}/tcp": [{"HostIp": "127.0.0.1", "HostPort": str(port)}] for port in (7379, 7380)
        }
        await until(lambda: "NOAUTH" in answer(7379, key, ping))
        assert answer(7380, key, get).startswith("HTTP/1.")
        other = secrets.token_hex(32)
        assert answer(7379, other, ping) == answer(7380, other, get) == ""
