"""Ports on loopback for servers that have yet to start."""

import random
import socket
from collections.abc import Iterator
from contextlib import suppress

# Below the kernel's own range, where a connection could take the port before its server does.
_PORTS = range(10_000, 32_000)


def free_ports() -> Iterator[int]:
    for port in random.SystemRandom().sample(_PORTS, 100):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port
