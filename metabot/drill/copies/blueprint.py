"""Turns the owner's Compose model into the copy's. What is not named here is not carried over."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from metabot.drill.copies.base import PART
from metabot.drill.copies.mounts import Json, Mounts
from metabot.drill.decoys import Disguise
from metabot.drill.stand_in import PORT
from metabot.drill.verdict import Unchecked, Verdict, broken, note, unchecked
from shared.streams import EGRESS, TERMINAL, Service

STAND_IN = "stand-in"
STARTED = ("init", "redis", *map(str, Service))

_KEPT = re.compile(
    r"command|entrypoint|user|group_add|working_dir|init|platform|runtime|read_only|tmpfs|sysctls"
    r"|cap_add|cap_drop|security_opt|ulimits|pids_limit|shm_size|mem\w+|cpu\w+|oom_\w+"
)
# These are replaced, or have no bearing on the walls.
_ACCOUNTED_FOR = re.compile(
    r"image|build|pull_policy|environment|env_file|volumes|networks|depends_on|profiles|restart"
    r"|healthcheck|logging|labels|annotations|container_name|hostname|ports|expose|extra_hosts"
    r"|dns\w*|deploy|scale|develop|stop_\w+|attach|tty|stdin_open|x-.*"
)
_PRIVATE = ("none", "private")
_SEALED = {"internal": True, "driver_opts": {"com.docker.network.bridge.inhibit_ipv4": "true"}}


class Blueprint:
    def __init__(self, real: Json, docker_root: Path, folder: Path) -> None:
        self._real, self._services = real, real["services"]
        if missing := [name for name in STARTED if name not in self._services]:
            raise Unchecked(f"the Compose file has no {', '.join(missing)}")
        environments = [
            {name: value and value.replace("$$", dollar) for name, value in environment.items()}
            for environment in (each.get("environment", {}) for each in self._services.values())
            for dollar in ("$", "$$")  # as a mounted file has it, and as Compose writes it
        ]
        self._disguise = Disguise(environments, f"http://{STAND_IN}:{PORT}")
        self.mounts = Mounts(real, docker_root, folder, self._disguise)
        self._lost: list[str] = []

    def model(self, images: Mapping[str, Json], open_networks: Collection[str]) -> Json:
        """No network of the copy leads anywhere. The stand-in sits on each that really does."""
        services = {name: self._service(name) | images[name] for name in STARTED}
        services[TERMINAL] |= {"entrypoint": ["sleep", "infinity"], "command": []}
        used = {network for each in services.values() for network in each.get("networks", ())}
        services[STAND_IN] = {
            "image": images[EGRESS]["image"],
            "pull_policy": "never",
            "entrypoint": ["python", *PART, "stand-in"],
            "read_only": True,
            "cap_drop": ["ALL"],
            "networks": sorted(used & set(open_networks)),
        }
        if not services[STAND_IN]["networks"]:
            raise Unchecked("no service is on a network that leads out, not even egress")
        networks = dict.fromkeys(used, _SEALED)
        return {"services": services, "networks": networks, "volumes": self.mounts.volumes}

    def differences(self) -> Iterator[Verdict]:
        for what in (*self._lost, *self.mounts.lost):
            yield unchecked(f"{what}. The copy goes without, so what that opens was not tried")
        if others := sorted(set(self._services) - set(STARTED)):
            yield note(f"the copy leaves out {', '.join(others)}, which could reach real things")

    def soul_sharers(self) -> Iterator[Verdict]:
        for name in sorted(set(self._services) - {"init", *Service}):
            if any(writes := self.mounts.writes_soul(name)):
                yield broken(f"{name} has the soul mounted writable, says the Compose file")
            elif self._services[name].get("volumes_from"):
                yield unchecked(f"{name} has `volumes_from`, and so may have the soul")
            elif writes:
                yield note(f"{name} has the soul mounted read-only")

    def redis_users(self) -> list[str]:
        """Those that Redis's command adds."""
        redis = self._services["redis"]
        words = " ".join([*(redis.get("entrypoint") or ()), *(redis.get("command") or ())])
        return re.findall(r"\buser +([\w.-]+)", words)

    def _service(self, name: str) -> Json:
        real = {key: value for key, value in self._services[name].items() if value is not None}
        copy = {
            key: value
            for key, value in real.items()
            if _KEPT.fullmatch(key) or (key in ("ipc", "network_mode") and value in _PRIVATE)
        }
        lost = (key for key in real if key not in copy and not _ACCOUNTED_FOR.fullmatch(key))
        self._lost += (f"{name} has `{key}`" for key in lost if real[key])
        copy = dict(json.loads(self._disguise.text(json.dumps(copy))))
        if "network_mode" not in copy:
            networks = real.get("networks") or self._real["networks"]
            copy["networks"] = {
                network: {"aliases": (how or {}).get("aliases", [])}
                for network, how in networks.items()
            }
        if name != "init":
            copy["depends_on"] = {"init": {"condition": "service_completed_successfully"}}
        return copy | {
            "environment": self._disguise.environment(real.get("environment", {})),
            "volumes": self.mounts.replace(name),
            "logging": {"driver": "json-file"},
        }
