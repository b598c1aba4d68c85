"""A bot in the Compose project of the current folder."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from metabot.deployments.base import INSIDE, Deployment, File, in_foreground, verdict
from metabot.finding import Finding, bad, good
from metabot.problem import Problem
from shared.streams import Service

_FILE = Path("docker-compose.yml")
_ONE_SHOT = "init"


class Compose(Deployment):
    def __str__(self) -> str:
        return "the bot in Docker Compose"

    @property
    def plugins(self) -> Path:
        return _FILE.with_name("my-plugins")

    def is_possible(self) -> bool:
        return _FILE.exists() and bool(_ask("info") and _ask("compose", "version"))

    def has_run_here(self) -> bool:
        """Known without asking Docker, from the folder that only Compose makes."""
        return _FILE.exists() and _FILE.with_name("backups").is_dir()

    def exists(self) -> bool:
        """The soul's volume outlasts `docker compose down`."""
        soul = self._model().get("volumes", {}).get("soul")
        return bool(soul and _ask("volume", "inspect", soul["name"]))

    def prepare(self) -> None:
        _do("run", "--rm", "--build", "-T", _ONE_SHOT)

    def run(
        self, service: Service, *arguments: str, stdin: File = None, stdout: File = None
    ) -> int:
        terminal = (
            [] if (stdin or sys.stdin).isatty() and (stdout or sys.stdout).isatty() else ["-T"]
        )
        once = ["docker", "compose", "--progress=quiet", "run", "--rm", "--no-deps", *terminal]
        return in_foreground([*once, service, "python", *INSIDE, *arguments], None, stdin, stdout)

    def is_running(self) -> bool:
        return bool(_ask("compose", "ps", "--quiet", Service.GATEWAY))

    def start(self) -> bool:
        """Say whether everything became healthy."""
        return in_foreground(["docker", "compose", "up", "--wait", "--remove-orphans"]) == 0

    @contextmanager
    def started(self) -> Iterator[None]:
        print(f"Starting {self} for this chat.", file=sys.stderr)
        try:
            _do("up", "--detach")
            yield
        finally:
            _do("stop")

    def health(self) -> list[Finding]:
        ids = _ask("compose", "ps", "--all", "--quiet").split()
        containers = [each for each in json.loads(_ask("inspect", *ids) or "[]") if _lasts(each)]
        if not any(each["State"]["Running"] for each in containers):
            return []
        absent = set(self._model()["services"]) - {_ONE_SHOT, *map(_service, containers)}
        found = [bad(f"{name}: has no container (`make run` makes one)") for name in absent]
        with ThreadPoolExecutor() as pool:
            found += pool.map(_health, containers)
        return sorted(found, key=lambda finding: finding.text)

    def check_engine(self) -> Finding:
        return good(f"Docker answers, with Compose {_ask('compose', 'version', '--short')}")

    def logs(self, service: str) -> str:
        return _ask("compose", "logs", "--no-log-prefix", service)

    def _model(self) -> dict[str, Any]:
        text = _ask("compose", "config", "--format=json") if _FILE.exists() else ""
        return dict(json.loads(text or "{}"))


def _lasts(container: Any) -> bool:
    return _service(container) != _ONE_SHOT and _label(container, "oneoff") != "True"


def _service(container: Any) -> str:
    return _label(container, "service")


def _label(container: Any, name: str) -> str:
    return str(container["Config"]["Labels"].get(f"com.docker.compose.{name}"))


def _health(container: Any) -> Finding:
    service = _service(container)
    instance = f"{service}-{_label(container, 'container-number')}"
    return verdict(instance, _report(container), f"`docker compose logs {service}`")


def _report(container: Any) -> str:
    """Runs the container's health check, since Docker's last may be half a minute old."""
    if (status := container["State"]["Status"]) != "running":
        return f"is {status}"
    match (container["Config"].get("Healthcheck") or {}).get("Test"):
        case ["CMD-SHELL", check]:
            script = f'said=$( {check} ) && echo ok || echo "$said"'
            return _ask("exec", container["Id"], "sh", "-c", script) or "does not report"
    return "ok"  # a container that the owner added


def _ask(*arguments: str) -> str:
    """What `docker` prints, or nothing if it is missing or fails."""
    if not shutil.which("docker"):
        return ""
    done = subprocess.run(
        ["docker", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return "" if done.returncode else done.stdout.strip()


def _do(*arguments: str) -> None:
    command = ["docker", "compose", "--progress=quiet", *arguments]
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise Problem(f"`docker compose {arguments[0]}` failed; see `docker compose logs`")
