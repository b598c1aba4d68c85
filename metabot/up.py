"""`metabot up`: the whole bot as plain processes, with a Redis of its own."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NoReturn

from metabot import lock
from metabot.config import Config
from metabot.ports import free_ports
from metabot.problem import Problem
from metabot.programs import Program, put_away
from metabot.supervisor import become_supervisor
from shared.home import Home
from shared.settings import VARIABLES
from shared.setup import prepare_home
from shared.streams import Service

_SYSTEM = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH")
_PROXY = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_INTERNET = (*_PROXY, *map(str.lower, _PROXY), "SSL_CERT_FILE", "SSL_CERT_DIR")
_VOICE = ("VOICE_API_URL", "VOICE_API_KEY")
_PRIVATE = {
    Service.GATEWAY: ("TELEGRAM_BOT_TOKEN", "TELEGRAM_API_URL", *_INTERNET),
    Service.EGRESS: ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "MCP_SERVERS", *_VOICE, *_INTERNET),
    Service.TERMINAL: ("TERM", "COLORTERM", "NO_COLOR", "COLUMNS"),
}
_PUBLIC = (*_SYSTEM, *(name for name in VARIABLES if name.startswith("METABOT_")))

# A turn that is draining still needs everything in the later stages.
_STAGES = {
    Service.GATEWAY: 0,
    Service.COGNITION: 1,
    Service.EVOLVER: 1,
    Service.EGRESS: 2,
    Service.SOULSTORE: 2,
    Service.GUARDIAN: 2,
    Service.SANDBOX: 2,
}
_REDIS_STAGE = 3
_GET_REDIS = "install Redis 7.0 or later, which `make run` does for you in a checkout"


def up(config: Config, workers: int) -> NoReturn:
    home, redis_server = config.home, find_redis_server()
    redis_port, egress_port = itertools.islice(free_ports(), 2)
    redis_url = f"redis://127.0.0.1:{redis_port}"
    environment = config.environment | {
        "METABOT_HOME": str(home.root),
        "METABOT_REDIS_URL": redis_url,
        "METABOT_EGRESS_URL": f"http://127.0.0.1:{egress_port}",
        "METABOT_EGRESS_HOST": "127.0.0.1",
        "METABOT_CONTAINED": "false",
    }
    # Gateway leads: its imports are the slowest.
    instances = {name: service for service in _STAGES for name in _instances(service, workers)}
    held = lock.acquire(home, lock.Running(os.getpid(), redis_url, list(instances)))
    for stale in home.run.glob("*.health"):
        stale.unlink()
    prepare_home(home)
    programs = [_service(service, name, home, environment) for name, service in instances.items()]
    programs.append(_redis(redis_server, home, redis_port, environment))
    become_supervisor(programs, held, _pick(environment, _SYSTEM))


def find_redis_server() -> str:
    """`make` puts one beside Python when the system has none."""
    found = shutil.which("redis-server", path=Path(sys.executable).parent)
    if not (found := found or shutil.which("redis-server")):
        raise Problem(f"redis-server is not installed; {_GET_REDIS}")
    banner = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
    major = re.search(r"v=(\d+)", banner)
    if not major or int(major[1]) < 7:
        raise Problem(f"{found} is too old or broken; {_GET_REDIS}")
    return found


def environment_of(service: Service, environment: Mapping[str, str]) -> dict[str, str]:
    """Only what is named here reaches a service."""
    return _pick(environment, [*_PUBLIC, *_PRIVATE.get(service, ())])


def _instances(service: Service, workers: int) -> list[str]:
    if service is Service.COGNITION:
        return [f"{service}-{number + 1}" for number in range(workers)]
    return [service]


def _service(service: Service, name: str, home: Home, environment: Mapping[str, str]) -> Program:
    package = "launcher" if service is Service.COGNITION else service
    own = environment_of(service, environment) | {"METABOT_INSTANCE": name}
    return Program(name, f"services.{package}", put_away(own, home.run), _STAGES[service])


def _redis(server: str, home: Home, port: int, environment: Mapping[str, str]) -> Program:
    command = [server, str(home.redis / "redis.conf"), "--dir", str(home.redis)]
    command += ["--bind", "127.0.0.1", "--port", str(port)]
    own = _pick(environment, ["LD_LIBRARY_PATH"])
    return Program("redis", command, put_away(own, home.run), _REDIS_STAGE)


def _pick(environment: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    return {name: environment[name] for name in names if name in environment}
