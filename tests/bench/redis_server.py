"""A real Redis with the product's own configuration: in a container, or else a local process."""

import functools
import os
import secrets
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import redis

from metabot.ports import free_ports
from shared.redis_config import redis_config
from shared.streams import Service


@dataclass(frozen=True)
class RedisServer:
    port: int
    passwords: dict
    admin_password: str

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def client(self, service=None):
        """As a service's user, or by default as one who may do anything."""
        password = self.passwords[service] if service else self.admin_password
        return redis.Redis("127.0.0.1", self.port, username=service or "admin", password=password)


@functools.cache
def docker_answers():
    if os.environ.get("METABOT_TEST_DOCKER") == "off" or not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "info"], capture_output=True).returncode == 0


def free_port():
    return next(free_ports())


def redis_server(folder):
    return _serving(_container if docker_answers() else _process, folder)


def local_redis(folder):
    return _serving(_process, folder)


@contextmanager
def _serving(start, folder):
    passwords = {service: secrets.token_hex(8) for service in Service}
    admin = secrets.token_hex(8)
    config = redis_config(passwords) + f"user admin on >{admin} ~* &* +@all\n"
    with start(config, folder) as port:
        server = RedisServer(port, passwords, admin)
        _wait_until_it_answers(server)
        yield server


@contextmanager
def _container(config, _folder):
    os.environ.setdefault("TESTCONTAINERS_RYUK_DISABLED", "true")
    from testcontainers.core.container import DockerContainer

    container = (
        DockerContainer("redis:8")
        .with_env("CONFIG", config)
        .with_command(["sh", "-c", 'echo "$CONFIG" | redis-server -'])
    )
    port = free_port()
    container.ports["6379"] = ("127.0.0.1", port)  # `with_bind_ports` would listen everywhere
    with container:
        yield port


@contextmanager
def _process(config, folder):
    port = free_port()
    (folder / "redis.conf").write_text(config)
    command = ["redis-server", folder / "redis.conf", "--dir", folder, "--bind", "127.0.0.1"]
    with subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            yield port
        finally:
            process.kill()


def _wait_until_it_answers(server):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(redis.ConnectionError), server.client() as client:
            client.ping()
            return
        time.sleep(0.05)
    raise AssertionError("Redis did not start")
