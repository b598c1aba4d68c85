"""Makes a TCP connection fail soon when its other end is gone without a word.

Left alone, Linux waits a quarter of an hour. A peer that is only slow keeps its connections,
since its kernel still answers.
"""

import socket

_WANTED = {
    "TCP_KEEPIDLE": 4,
    "TCP_KEEPINTVL": 1,
    "TCP_KEEPCNT": 4,
    "TCP_USER_TIMEOUT": 8000,  # ms; keep-alive does not probe while sent data is unconfirmed
}
TCP_OPTIONS: dict[int, int] = {
    getattr(socket, name): value for name, value in _WANTED.items() if hasattr(socket, name)
}
SOCKET_OPTIONS = [
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *((socket.IPPROTO_TCP, option, value) for option, value in TCP_OPTIONS.items()),
]
