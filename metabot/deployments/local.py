"""A bot under `metabot up`."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from metabot import lock
from metabot.config import Config
from metabot.deployments.base import INSIDE, Deployment, File, in_foreground, verdict
from metabot.finding import Finding, good
from metabot.problem import Problem
from metabot.up import environment_of, find_redis_server
from shared.setup import prepare_home
from shared.streams import Service

UP = (sys.executable, "-P", "-m", "metabot", "up")
_STALE_SECONDS = 15
_START_SECONDS = 90


class Local(Deployment):
    def __init__(self, config: Config) -> None:
        self._config, self._home = config, config.home

    def __str__(self) -> str:
        return f"the bot in {self._home.root}"

    @property
    def plugins(self) -> Path:
        return self._home.plugins

    def has_soul(self) -> bool:
        return any(self._home.soul.glob("*"))

    def prepare(self) -> None:
        prepare_home(self._home)

    def run(
        self, service: Service, *arguments: str, stdin: File = None, stdout: File = None
    ) -> int:
        own = {"METABOT_HOME": str(self._home.root), "METABOT_INSTANCE": service.value}
        if running := lock.holder(self._home):
            own["METABOT_REDIS_URL"] = running.redis_url
        environment = environment_of(service, self._config.environment | own)
        return in_foreground([sys.executable, *INSIDE, *arguments], environment, stdin, stdout)

    def stopped_notice(self) -> str:
        return f"{self} is not running; `make run` or `metabot up` starts it"

    def is_running(self) -> bool:
        return lock.holder(self._home) is not None

    @contextmanager
    def started(self) -> Iterator[None]:
        find_redis_server()
        self.prepare()
        log = self._home.root / "chat.log"
        print(f"Starting {self} for this chat. It logs to {log}.", file=sys.stderr)
        with (
            log.open("wb") as output,
            subprocess.Popen(
                UP, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
            ) as process,
        ):
            try:
                deadline = time.monotonic() + _START_SECONDS
                while not self._all_have_reported():
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise Problem(f"the bot did not start; {log} says why")
                    time.sleep(0.1)
                yield
            finally:
                process.terminate()

    def health(self) -> list[Finding]:
        return [
            verdict(instance, report or "does not report", "the log of `metabot up`")
            for instance, report in self._reports().items()
        ]

    def check_engine(self) -> Finding:
        return good(f"Redis is {find_redis_server()}")

    def _all_have_reported(self) -> bool:
        reports = self._reports()
        return bool(reports) and all(reports.values())

    def _reports(self) -> dict[str, str | None]:
        running = lock.holder(self._home)
        return {name: self._report(name) for name in running.instances} if running else {}

    def _report(self, instance: str) -> str | None:
        path = self._home.health(instance)
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime < _STALE_SECONDS:
                return path.read_text()
        return None
