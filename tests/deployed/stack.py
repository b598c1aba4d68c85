"""The shipped Compose project, copied to a folder of its own, with the stand-ins beside it."""

import json
import re
import secrets
import shutil
import time
from contextlib import contextmanager

import pytest

from tests.bench.claude import API_KEY
from tests.bench.remote import Remote
from tests.bench.server import PORTS
from tests.bench.telegram import TOKEN
from tests.bench.waiting import until
from tests.deployed.commands import CHECKOUT, OWNER, Operator, run

# One worker takes a whole group, which so shares a stack. Its first test also waits for the build.
_IN_DOCKER = pytest.mark.docker, pytest.mark.timeout(900)
ON_COMPOSE = [*_IN_DOCKER, pytest.mark.xdist_group("compose")]
ON_A_SECOND_STACK = [*_IN_DOCKER, pytest.mark.xdist_group("second stack")]

SERVICES = ("gateway", "cognition", "soulstore", "egress", "guardian", "evolver", "sandbox")
_FILES = ("Dockerfile", ".dockerignore", "docker-compose.yml", "requirements.lock")
_FOLDERS = ("metabot", "services", "shared", "plugins", "tests", "remote")
_LABEL = "com.docker.compose"
_START_SECONDS = 180
_MESSAGES_SHOWN = 12
_NO_ROLL_CALL = "^(?!No steady word|Reporting again)"  # a busy host can cause these at any time

# A tag of its own keeps the stand-ins running when a test rebuilds the bot.
_BENCH = """\
services:
  bench:
    image: ${COMPOSE_PROJECT_NAME}-bench
    pull_policy: never
    command: python -m tests.bench.server --host 0.0.0.0
    user: "0:0"
    volumes: ["./tests:/app/tests:ro"]
    networks: [outside]
    ports: ["127.0.0.1::8083"]
"""


class Stack(Operator):
    def __init__(self, folder):
        super().__init__(folder, {})
        self.project = f"metabot-test-{secrets.token_hex(4)}"
        self.settings = {
            "COMPOSE_PROJECT_NAME": self.project,
            "METABOT_INNER_LIFE": "off",
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "TELEGRAM_API_URL": f"http://bench:{PORTS['telegram']}",
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": f"http://bench:{PORTS['claude']}",
        }
        self.bench = None  # a `Remote`, once the stack is up

    def write_env(self, **changes):
        lines = (f"{name}={value}\n" for name, value in (self.settings | changes).items())
        (self.folder / ".env").write_text("".join(lines))

    def attempt(self, *arguments):
        return run(["docker", *arguments], self.folder, self.environment)

    def docker(self, *arguments):
        result = self.attempt(*arguments)
        assert result.status == 0, result.out + result.err
        return result.out.strip()

    def compose(self, *arguments):
        return self.docker("compose", *arguments)

    def up(self, *arguments):
        self.compose("up", "--detach", "--no-build", *arguments)
        self.wait_until_healthy()

    def scale(self, workers):
        self.up("--no-deps", "--scale", f"cognition={workers}", "cognition")

    def wait_until_healthy(self):
        """By each container's own check, which `up --wait` would run only twice a minute."""
        deadline = time.monotonic() + _START_SECONDS
        while unwell := [each["Name"] for each in self.running() if not self._gets_well(each)]:
            assert time.monotonic() < deadline, f"not healthy: {unwell}"

    def _gets_well(self, container):
        if not (check := container["Config"].get("Healthcheck")):
            return True
        script = f"for _ in $(seq 60); do ({check['Test'][1]}) && exit; sleep 0.4; done; false"
        return self.attempt("exec", container["Id"], "sh", "-c", script).status == 0

    def python(self, service, code):
        """Run code in a service's container, as its user."""
        enter = ("run", "--rm", "--no-deps") if service == "terminal" else ("exec",)
        return self.attempt("compose", *enter, "-T", service, "python", "-c", code)

    def logs(self, *services):
        return self.compose("logs", "--no-log-prefix", *services)

    def inspect(self, service):
        ids = self.compose("ps", "--all", "--quiet", service).split()
        return json.loads(self.docker("inspect", *ids))

    def running(self):
        """With those that Docker is restarting."""
        labels = (
            f"--filter=label={_LABEL}.{x}" for x in (f"project={self.project}", "oneoff=False")
        )
        return json.loads(self.docker("inspect", *self.docker("ps", "--quiet", *labels).split()))

    def containers(self):
        """One of each running service, by its name."""
        return {each["Config"]["Labels"][f"{_LABEL}.service"]: each for each in self.running()}

    async def ask(self, text, user=OWNER, answer=_NO_ROLL_CALL):
        """Say something in Telegram, and return the bot's next message that matches `answer`."""
        before = len(await self.bench.texts(user))
        await self.bench.say(user, text)
        return await self.hears(answer, before, user)

    async def hears(self, pattern, since=0, user=OWNER, seconds=90):
        """The first message that matches. In a pattern, ^ is the start of a message."""

        async def found():
            texts = (await self.bench.texts(user))[since:]
            return next((text for text in texts if re.search(pattern, text)), None)

        return await until(found, seconds, what=pattern)

    async def account(self, since):
        """What the owner was told last, and what the services complained of."""
        lines = self.attempt("compose", "logs", "--timestamps", f"--since={since}").out.splitlines()
        complaints = [line for line in lines if not re.search("level=(info|debug)|^redis", line)]
        chat = (await self.bench.texts(OWNER))[-_MESSAGES_SHOWN:]
        return "\n".join(
            [*complaints[-60:], *(f"--- to the owner:\n{text[:600]}" for text in chat)]
        )


def check_out(source, folder):
    """The code, and none of a bot's state."""
    for name in _FILES:
        shutil.copy(source / name, folder)
    for name in _FOLDERS:
        shutil.copytree(source / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))


@contextmanager
def compose_stack(folder):
    """Healthy, with a token and a key but no owner."""
    check_out(CHECKOUT, folder)
    (folder / "docker-compose.override.yml").write_text(_BENCH)
    stack = Stack(folder)
    stack.write_env()
    shell, bench = f"{stack.project}-shell", f"{stack.project}-bench"
    try:
        stack.compose("build")
        stack.docker("tag", shell, bench)
        stack.up()
        stack.bench = Remote(f"http://{stack.compose('port', 'bench', str(PORTS['control']))}")
        yield stack
    finally:
        if not stack.bench:
            print(stack.attempt("compose", "logs", "--tail=50").out)
        stack.attempt("compose", "--profile=tools", "down", "--volumes", "--timeout=0")
        stack.attempt("rmi", "--no-prune", shell, bench)  # the layers speed up the next run
