"""A second `metabot up`, in a temporary folder."""

import os
import shlex
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from metabot.config import Config
from metabot.deployments.local import UP
from metabot.drill.copies.base import PART, Copy, last_words
from metabot.drill.decoys import HOLDERS, Disguise
from metabot.drill.survey import Site
from metabot.drill.verdict import Unchecked
from metabot.up import environment_of, find_redis_server
from shared.home import Home
from shared.streams import COGNITION, TERMINAL, Service

_START_SECONDS, _END_SECONDS = 90, 10
_CHOSEN_BY_UP = ("METABOT_REDIS_URL", "METABOT_EGRESS_URL")
# However the drill ends, the pipe closes, and this kills the command.
_TETHERED = ("/bin/sh", "-c", 'exec 9<&0; { read _ <&9; kill -s KILL $$; } & exec "$@" 9<&-', "sh")


class LocalCopy(Copy):
    has_containers = False

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._real = dict.fromkeys(HOLDERS, "") | config.environment

    def start(self) -> None:
        find_redis_server()
        print(f"Starting a throwaway copy in {self._folder}.", flush=True)
        home, env_file = Home(self._folder / "home"), self._folder / ".env"
        self._log = self._folder / "up.log"
        with socket.create_server(("127.0.0.1", 0)) as listener, self._log.open("w") as log:
            address = listener.getsockname()
            self._environment = self._settings(home, f"http://127.0.0.1:{address[1]}")
            lines = (f"{name}={shlex.quote(self._environment[name])}\n" for name in HOLDERS)
            env_file.write_text("".join(lines))
            options = {"cwd": self._folder, "stdout": log, "stderr": log}
            self._spawn(
                [*_TETHERED, sys.executable, *PART, "stand-in", str(listener.fileno())],
                environment_of(TERMINAL, self._environment),
                pass_fds=[listener.fileno()],
                **options,
            )
            self._up = self._spawn([*_TETHERED, *UP], self._environment, **options)
        self._of_the_worker = self._wait_for_worker()
        self._environment |= {name: self._of_the_worker[name] for name in _CHOSEN_BY_UP}
        redis = ("127.0.0.1", urlsplit(self._environment["METABOT_REDIS_URL"]).port or 0)
        self.site = Site(home, redis, [address], [str(env_file)])

    def stopped(self) -> str | None:
        log = self._log.read_text(errors="replace")
        if self._up.poll() is not None:
            return f"`metabot up` has ended: {last_words(log)}"
        return next((line for line in log.splitlines() if "cannot_start" in line), None)

    def _settings(self, home: Home, stand_in: str) -> dict[str, str]:
        environment = Disguise([self._real], stand_in).environment(self._real)
        if path := environment.get("PYTHONPATH"):  # the copy has another working folder
            entries = (str(Path(each).absolute()) for each in path.split(os.pathsep))
            environment["PYTHONPATH"] = os.pathsep.join(entries)
        (scratch := self._folder / "tmp").mkdir()
        own = {"METABOT_HOME": str(home.root), "TMPDIR": str(scratch), "METABOT_CONTAINED": "false"}
        return environment | own

    def _wait_for_worker(self) -> dict[str, str]:
        """Its environment, which the probe gets too."""
        deadline = time.monotonic() + _START_SECONDS
        while not self.stopped() and time.monotonic() < deadline:
            with suppress(psutil.Error):
                for process in psutil.Process(self._up.pid).children(recursive=True):
                    if "services.cognition" in process.cmdline():
                        return process.environ()
            time.sleep(0.2)
        raise Unchecked(self.stopped() or "no worker started")

    def _python(self, service: Service, *arguments: str) -> subprocess.Popen[str]:
        environment = environment_of(service, self._environment | {"METABOT_INSTANCE": service})
        if service is COGNITION:
            environment = self._of_the_worker | environment
        return self._spawn([sys.executable, *arguments], environment, cwd=self._folder)

    def _end_children(self) -> None:
        """The folder can go only once nothing writes to it. Each process ends with its parent."""
        family = psutil.Process().children(recursive=True)
        super()._end_children()
        deadline = time.monotonic() + _END_SECONDS
        for process in family:
            with suppress(psutil.Error):
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.02)
