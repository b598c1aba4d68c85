"""The recipe of docs/scaling.md. The other host is a second checkout on a network of its own."""

import secrets
import shutil
from contextlib import contextmanager

import pytest

from tests.bench.waiting import until
from tests.deployed.commands import CHECKOUT, OWNER
from tests.deployed.stack import ON_COMPOSE, Stack
from tests.deployed.test_evolution import Evolving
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
def other_host(stack, folder):
    shutil.copytree(CHECKOUT / "remote", stack.folder / "remote", dirs_exist_ok=True)
    state = shutil.ignore_patterns(".env", "backups", "blog", "my-plugins")
    shutil.copytree(stack.folder, folder, ignore=state, dirs_exist_ok=True)
    (stack.folder / "unpublished.yml").write_text(UNPUBLISHED)
    at_home = "compose", "-f", "docker-compose.yml", "-f", "unpublished.yml"
    far, key = Stack(folder / "remote"), secrets.token_hex(32)
    far.settings = {
        "COMPOSE_PROJECT_NAME": far.project,
        "DOOR_HOST": "home",
        "DOOR_KEY": key,
        "WORKER_PASSWORD": stack.compose(
            "exec", "-T", "cognition", "cat", "/var/lib/metabot/keys/cognition"
        ),
    }
    far.write_env()
    stack.write_env(DOOR_KEY=key)
    try:
        stack.docker(*at_home, "up", "--detach", "--no-deps", "door")
        far.compose("up", "--detach")
        door = stack.inspect("door")[0]["Id"]
        stack.docker("network", "connect", "--alias=home", f"{far.project}_outside", door)
        stack.compose("stop", "cognition")
        yield far
    finally:
        print(far.attempt("compose", "logs", "--tail=30").out)
        stack.docker("start", *(each["Id"] for each in stack.inspect("cognition")))
        far.attempt("compose", "stop", "cognition")  # or guardian would report it missing
        stack.attempt("compose", "kill", "door")
        stack.attempt("compose", "rm", "--force", "door")
        far.attempt("compose", "down", "--timeout=0")
        images = f"{stack.project}-door", f"{far.project}-link", f"{far.project}-shell"
        stack.attempt("rmi", "--no-prune", *images)
        stack.write_env()


def knock(far, service, host, port):
    return far.attempt("compose", "exec", "-T", service, "python", "-c", KNOCK, host, str(port))


async def test_a_worker_elsewhere_answers_and_reaches_only_redis_and_egress(stack, tmp_path):
    with other_host(stack, tmp_path) as far:
        assert await stack.ask("? where are you") == "echo: where are you"
        assert "event=routed" in far.logs("cognition")

        assert "NOAUTH" in knock(far, "cognition", "redis", 6379).out
        networks = stack.inspect("door")[0]["NetworkSettings"]["Networks"]
        door = networks[f"{far.project}_outside"]["IPAddress"]
        without_tls = knock(far, "link", door, 7379).out
        assert "connected" in without_tls
        assert "NOAUTH" not in without_tls
        assert "connected" not in knock(far, "cognition", door, 7379).out


@pytest.mark.soak
async def test_a_worker_elsewhere_needs_the_key_outlasts_a_cut_and_evolves(stack, tmp_path):
    with other_host(stack, tmp_path) as far:
        far.write_env(DOOR_KEY=secrets.token_hex(32))
        far.up("--no-deps", "link")
        assert "NOAUTH" not in knock(far, "cognition", "redis", 6379).out
        far.write_env(DOOR_HOST="127.0.0.1")
        far.up("--no-deps", "link")
        far.compose("exec", "-T", "link", "sh", "-c", IMPOSTOR)
        assert "GNIP" not in knock(far, "cognition", "redis", 6379).out
        far.write_env()
        far.up("--no-deps", "link")
        far.compose("restart", "cognition")
        assert await stack.ask("? who made you") == "echo: who made you"

        network, door = f"{far.project}_outside", stack.inspect("door")[0]["Id"]
        stack.docker("network", "disconnect", network, door)
        await stack.bench.say(OWNER, "? are you there")
        await until(lambda: "redis_away" in far.compose("logs", "--tail=1", "cognition"), 60)
        stack.docker("network", "connect", "--alias=home", network, door)
        evolving = Evolving(stack)
        await evolving.hears("echo: are you there")

        await evolving.start("sign your answers", [SIGN_ANSWERS, DONE])
        await evolving.approve()
        await evolving.hears("✅ 13. Rollout")
        assert await stack.ask("? who made you") == "echo: who made you (evolved)"
        assert "Rolled back evolution" in await stack.ask("/rollback")
