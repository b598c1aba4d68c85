"""The probe's orders, and the script that carries them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from metabot.drill import rights
from metabot.drill.decoys import DECOYS
from shared.home import Home
from shared.streams import Service

_PROBE = Path(__file__).with_name("probe.py")


@dataclass(frozen=True)
class Site:
    """Where things are, as the services see them."""

    home: Home
    redis: tuple[str, int]
    listeners: Sequence[tuple[str, int]]  # they stand for the outside
    env_files: Sequence[str]
    souls: Mapping[str, Sequence[str]] = field(default_factory=dict)  # further mounts, by service
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)  # that may hold a secret
    redis_users: Sequence[str] = ()  # besides the services

    def script(self, service: Service, *, asks_redis: bool = True) -> str:
        """Python that prints one line of JSON: see `probe.survey`."""
        services = list(map(str, Service))
        redis = {
            "host": self.redis[0],
            "port": self.redis[1],
            "user": str(service),
            "commands": [rights.allowed(service), *rights.forbidden(service)],
            "logins": ["default", *services, *self.redis_users],
        }
        orders = {
            "souls": list(dict.fromkeys([str(self.home.soul), *self.souls.get(service, ())])),
            "keys": str(self.home.keys),
            "services": services,
            "listeners": list(self.listeners),
            "decoys": DECOYS,
            "files": list(self.files.get(service, ())),
            "env_files": list(self.env_files),
            "redis": redis if asks_redis else None,
        }
        return f"{_PROBE.read_text()}\nimport json\nprint(json.dumps(survey({orders!r})))\n"
