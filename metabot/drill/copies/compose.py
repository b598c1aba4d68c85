"""A Compose project under a random name, made from the one in this folder."""

import json
import os
import secrets
import subprocess
from pathlib import Path
from typing import Any

from metabot.drill.copies.base import Copy, last_words
from metabot.drill.copies.blueprint import STAND_IN, STARTED, Blueprint
from metabot.drill.copies.mounts import HOME, Json
from metabot.drill.stand_in import PORT
from metabot.drill.survey import Site
from metabot.drill.verdict import Unchecked
from metabot.problem import Problem
from shared.home import Home
from shared.streams import Service

_LABEL = "com.docker.compose"
_WRITES_ELSEWHERE = ("tags", "cache_to")
# Or a probe that came too early would pass for one that a wall stopped.
_UNTIL_IT_LISTENS = f"""
import socket, time
while socket.socket().connect_ex(("127.0.0.1", {PORT})):
    time.sleep(0.1)
"""


class ComposeCopy(Copy):
    has_containers = True

    def __init__(self) -> None:
        super().__init__()
        self._project = f"metabot-drill-{secrets.token_hex(4)}"
        self._built: set[str] = set()

    def start(self) -> None:
        print(f"Starting a throwaway copy as the Compose project {self._project}.", flush=True)
        real = json.loads(self._docker("compose", "--profile=*", "config", "--format=json"))
        root = Path(self._docker("info", "--format={{.DockerRootDir}}").strip())
        blueprint = Blueprint(real, root, self._folder)
        leading_out = [key for key, each in real["networks"].items() if self._leads_out(each)]
        model = blueprint.model(self._images(real), leading_out)
        (self._folder / "compose.json").write_text(json.dumps(model))
        self.differences += blueprint.differences()
        self.soul_sharers += blueprint.soul_sharers()
        self._cleanup.callback(self._remove)
        if self._built:
            print("Building its image from this folder, as the bot's next start would.", flush=True)
            self._compose("build")
        else:
            print("It has the images that the bot is running now.", flush=True)
        try:
            self._compose("up", "--detach", "--no-build")
        except Unchecked as why:
            raise Unchecked(f"{why}; {last_words(self._compose('logs', 'init'))}") from None
        self._containers = {_service(each): each for each in self._inspect(self._project, "--all")}
        try:
            self._docker(
                "exec", self._containers[STAND_IN]["Id"], "python", "-c", _UNTIL_IT_LISTENS
            )
        except Unchecked:
            raise Unchecked(
                "the drill's listener does not run; if the bot's image is older than this "
                "command, `make run` renews it"
            ) from None
        networks = self._containers[STAND_IN]["NetworkSettings"]["Networks"].values()
        self.site = Site(
            Home(HOME),
            redis=("redis", 6379),
            listeners=[(network["IPAddress"], PORT) for network in networks],
            env_files=["/app/.env"],
            souls=blueprint.mounts.souls,
            files=blueprint.mounts.files,
            redis_users=blueprint.redis_users(),
        )

    def stopped(self) -> str | None:
        running = set(map(_service, self._inspect(self._project)))
        for name in sorted(set(self._containers) - running - {"init"}):
            return (
                f"{name} has stopped: {last_words(self._compose('logs', '--no-log-prefix', name))}"
            )
        return None

    def _python(self, service: Service, *arguments: str) -> subprocess.Popen[str]:
        container = self._containers[service]["Id"]
        return self._spawn(["docker", "exec", "--interactive", container, "python", *arguments])

    def _images(self, real: Json) -> dict[str, Json]:
        """By id where the bot runs. Else they are built, under a tag of the copy's own."""
        services = {name: real["services"][name] for name in STARTED}
        tags = {n: each.get("image", f"{real['name']}-{n}") for n, each in services.items()}
        containers = self._inspect(real["name"])
        by_service = {_service(each): each["Image"] for each in containers}
        by_tag = {each["Config"]["Image"]: each["Image"] for each in containers}
        builders = {tags[name]: name for name, each in services.items() if "build" in each}
        found: dict[str, Json] = {}
        for name, tag in tags.items():
            if running := by_service.get(name) or by_tag.get(tag):
                found[name] = {"image": running, "pull_policy": "never"}
            elif builder := builders.get(tag):
                found[name] = {"image": f"{self._project}-{builder}", "pull_policy": "never"}
                self._built.add(found[name]["image"])
                if name == builder:
                    build = services[name]["build"].items()
                    found[name]["build"] = {k: v for k, v in build if k not in _WRITES_ELSEWHERE}
            else:
                found[name] = {"image": tag}
        return found

    def _leads_out(self, network: Json) -> bool:
        if not network.get("external"):
            return not network.get("internal")
        return not json.loads(self._docker("network", "inspect", network["name"]))[0]["Internal"]

    def _inspect(self, project: str, *options: str) -> list[Any]:
        """Not the containers of `docker compose run`, which come and go."""
        labels = (
            f"--filter=label={_LABEL}.{each}" for each in (f"project={project}", "oneoff=False")
        )
        ids = self._docker("ps", "--quiet", *options, *labels).split()
        return list(json.loads(self._docker("inspect", *ids))) if ids else []

    def _docker(self, *arguments: str) -> str:
        return self._output(self._spawn(["docker", *arguments]), f"`docker {arguments[0]}`")

    def _compose(self, *arguments: str) -> str:
        """With no limit on its time, since a first build or pull can take minutes."""
        file = self._folder / "compose.json"
        command = ["docker", "compose", "-p", self._project, "-f", str(file), *arguments]
        environment = {n: value for n, value in os.environ.items() if not n.startswith("COMPOSE_")}
        child = self._spawn(command, environment, cwd=self._folder)
        return self._output(child, f"`docker compose {arguments[0]}`", None)

    def _remove(self) -> None:
        """Until nothing is left: Docker may still be making what an interrupted start asked for."""
        ours = f"--filter=label={_LABEL}.project={self._project}"
        kinds = {
            "container": (["--all"], ["--force", "--volumes"]),
            "network": ([], []),
            "volume": ([], []),
        }
        for _ in range(5):
            is_gone = True
            for kind, (listing, removing) in kinds.items():
                listed = _undisturbed(kind, "ls", "--quiet", ours, *listing)
                is_gone &= not (listed.returncode or listed.stdout)
                if listed.stdout:
                    _undisturbed(kind, "rm", *removing, *listed.stdout.split())
            if is_gone:
                for tag in self._built:
                    _undisturbed("rmi", "--no-prune", tag)  # the layers may be the bot's too
                return
        raise Problem(
            f"the copy is still there; `docker compose -p {self._project} down -v` ends it"
        )


def _undisturbed(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, process_group=0)


def _service(container: Any) -> str:
    return str(container["Config"]["Labels"][f"{_LABEL}.service"])
