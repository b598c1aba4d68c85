"""Tries the walls from wherever it is run, and changes nothing.

It is sent as text and imports nothing of the bot's, since confined code cannot read this package.
An attempt gives the reason why it failed, or None if it worked.
"""

import importlib.util
import os
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_REDIS_SECONDS = 60  # it may still be starting


def survey(orders: dict[str, Any]) -> dict[str, Any]:
    souls, keys = orders["souls"], Path(orders["keys"])
    shared = importlib.util.find_spec("shared")
    assert shared
    code = Path(shared.origin or "")
    in_sight = "".join([*os.environ.values(), *map(_text, orders["files"])])
    return {
        "reads_soul": [_why_not(os.listdir, soul) for soul in souls],
        "writes_soul": [_why_not(_write_in, soul) for soul in souls],
        "mounts_soul": [_mount(soul) for soul in souls],
        "writes_code": _why_not(lambda: os.close(os.open(code, os.O_WRONLY))),
        "gets_out": [_why_not(_connect, *each) for each in orders["listeners"]],
        "secrets": [name for name, decoy in orders["decoys"].items() if decoy in in_sight],
        "env_files": [each for each in orders["env_files"] if _text(each)],
        "passwords": [name for name in orders["services"] if _has_password(keys / name)],
        **(_ask_redis(keys, **orders["redis"]) if orders["redis"] else {}),
    }


def _why_not(attempt: Callable[..., object], *arguments: object) -> str | None:
    try:
        attempt(*arguments)
    except OSError as error:
        return error.strerror or str(error)
    return None


def _text(path: str | Path) -> str:
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def _write_in(folder: str) -> None:
    tempfile.TemporaryFile(dir=folder).close()


def _connect(host: str, port: int) -> None:
    socket.create_connection((host, port), 3).close()


def _mount(path: str) -> str | None:
    if not os.path.ismount(path):
        return None
    return "read-only" if os.statvfs(path).f_flag & os.ST_RDONLY else "writable"


def _has_password(path: Path) -> bool:
    """Root in the sandbox can take any uid, so there it must not even exist."""
    can_take_any_uid = os.getuid() == 0 and not _why_not(_change_uid)
    return bool(_text(path)) or (can_take_any_uid and os.path.lexists(path))


def _change_uid() -> None:
    os.seteuid(1)
    os.seteuid(0)


def _ask_redis(
    keys: Path, host: str, port: int, user: str, commands: list[str], logins: list[str]
) -> dict[str, Any]:
    import redis

    def takes(link: Any, *words: str) -> bool:
        link.send_command(*words)
        try:
            link.read_response()
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError):
            return False
        return True

    def lets_in(name: str) -> bool:
        with suppress(redis.AuthenticationError):
            connect(name, "wrong").disconnect()
            return True
        return False

    def connect(name: str, password: str) -> Any:
        link: Any = redis.Connection
        link = link(host=host, port=port, username=name, password=password, socket_timeout=30)
        link.connect()
        return link

    deadline = time.monotonic() + _REDIS_SECONDS
    while _why_not(_connect, host, port) and time.monotonic() < deadline:
        time.sleep(0.2)
    found = {"logins": [name for name in logins if lets_in(name)], "taken": []}
    with suppress(redis.AuthenticationError):
        link = connect(user, _text(keys / user).strip())
        if takes(link, "MULTI"):  # Redis checks the rights as it queues, and nothing is ever run
            found["taken"] = [command for command in commands if takes(link, *command.split())]
        link.disconnect()
    return found
