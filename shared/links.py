"""Makes a TCP connection fail soon when its other end is gone without a word.

Left alone, Linux waits a quarter of an hour. A peer that is only slow keeps its connections,
since its kernel still answers.
"""

import socket
from typing import Any

_WANTED = {
    "TCP_KEEPIDLE": 4,
    "TCP_KEEPINTVL": 1,
    "TCP_KEEPCNT": 4,
    "TCP_USER_TIMEOUT": 8000,  # ms; keep-alive does not probe while sent data is unconfirmed
}
TCP_OPTIONS: dict[int, int] = {
    getattr(socket, name): value for name, value in _WANTED.items() if hasattr(socket, name)
}


def watchful_socket(address: tuple[Any, ...]) -> socket.socket:
    """`address` is as `getaddrinfo` gives it."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in TCP_OPTIONS.items():
        made.setsockopt(socket.IPPROTO_TCP, option, value)
    return made
