"""The shipped Compose project, copied to a folder of its own, with the stand-ins beside it."""

import json
import secrets
import shutil
from contextlib import contextmanager

import pytest

from tests.bench.claude import API_KEY
from tests.bench.remote import Remote
from tests.bench.server import PORTS
from tests.bench.telegram import TOKEN
from tests.bench.waiting import until
from tests.deployed.commands import CHECKOUT, OWNER, Operator, run

# One worker takes all of these, so that they share a stack. The first also waits for the build.
ON_COMPOSE = [pytest.mark.docker, pytest.mark.xdist_group("compose"), pytest.mark.timeout(600)]

SERVICES = ("gateway", "cognition", "soulstore", "egress", "guardian", "evolver", "sandbox")
_FILES = ("Dockerfile", ".dockerignore", "docker-compose.yml", "requirements.lock")
_FOLDERS = ("metabot", "services", "shared", "plugins", "tests")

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
        self.compose("up", "--wait", *arguments)

    def python(self, service, code):
        """Run code in a service's container, as its user."""
        enter = ("run", "--rm", "--no-deps") if service == "terminal" else ("exec",)
        return self.attempt("compose", *enter, "-T", service, "python", "-c", code)

    def logs(self, *services):
        return self.compose("logs", "--no-log-prefix", *services)

    def inspect(self, service):
        ids = self.compose("ps", "--all", "--quiet", service).split()
        return json.loads(self.docker("inspect", *ids))

    def containers(self):
        """One of each running service, by its name."""
        found = json.loads(self.docker("inspect", *self.compose("ps", "--quiet").split()))
        return {each["Config"]["Labels"]["com.docker.compose.service"]: each for each in found}

    async def ask(self, text, user=OWNER):
        """Say something in Telegram, and return the bot's next message."""
        before = len(await self.bench.texts(user))
        await self.bench.say(user, text)

        async def answers():
            return (await self.bench.texts(user))[before:]

        return (await until(answers, 60))[0]


@contextmanager
def compose_stack(folder):
    """Healthy, with a token and a key but no owner."""
    for name in _FILES:
        shutil.copy(CHECKOUT / name, folder)
    for name in _FOLDERS:
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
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
        print(stack.attempt("compose", "logs", "--tail=50").out)  # pytest shows it on a failure
        stack.attempt("compose", "--profile=tools", "down", "--volumes", "--timeout=0")
        stack.attempt("rmi", "--no-prune", shell, bench)  # the layers speed up the next run
