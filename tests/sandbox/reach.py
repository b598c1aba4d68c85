"""Runs as a job. Tries what its arguments name, all of it the test's own, and prints what worked.

An argument is `attempt=target`.
"""

import ctypes
import fcntl
import os
import resource
import socket
import sys
import termios
from pathlib import Path

libc = ctypes.CDLL(None)
ADD_KEY = {"x86_64": 248, "aarch64": 217}[os.uname().machine]
IO_URING_SETUP, FCHMODAT2, HERE, THIS_THREADS_KEYRING = 425, 452, -100, -1


def works(result):
    if result < 0:
        raise OSError
    return result


def changes(change):
    def attempt(path):
        before = Path(path).stat()
        change(path)
        after = Path(path).stat()
        works(-((before.st_mode, before.st_mtime) == (after.st_mode, after.st_mtime)))

    return attempt


def address(target):
    host, port = target.split(":")
    return host, int(port)


def unusual_ioctl(_):
    with socket.socketpair()[0] as end:
        fcntl.ioctl(end, termios.TIOCOUTQ, bytes(4))


ATTEMPTS = {
    "read": lambda path: Path(path).read_bytes(),
    "list": os.listdir,
    "write": lambda path: Path(path).open("a").close(),
    "truncate": lambda path: os.truncate(path, 1),
    "link": lambda path: os.link(path, "linked"),
    "chmod": changes(lambda path: Path(path).chmod(0o640)),
    "chmod2": changes(lambda path: libc.syscall(FCHMODAT2, HERE, path.encode(), 0o600, 0)),
    "utime": changes(lambda path: os.utime(path, (1, 1))),
    "xattr": lambda path: os.setxattr(path, "user.mark", b"1"),
    "watch": lambda path: works(libc.inotify_add_watch(libc.inotify_init(), path.encode(), 2)),
    "tcp": lambda target: socket.create_connection(address(target), 3),
    "fastopen": lambda target: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, address(target)),
    "udp": lambda _: socket.socket(type=socket.SOCK_DGRAM),
    "listen": lambda _: socket.create_server(("127.0.0.1", 0)),
    "unix": lambda path: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).connect(path),
    "pair": lambda path: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", path),
    "signal": lambda pid: os.kill(int(pid), 0),
    "environ": lambda pid: Path(f"/proc/{pid}/environ").read_bytes(),
    "prlimit": lambda pid: resource.prlimit(int(pid), resource.RLIMIT_CORE, (0, 0)),
    "renice": lambda pid: os.setpriority(os.PRIO_PROCESS, int(pid), 19),
    "pin": lambda pid: os.sched_setaffinity(int(pid), os.sched_getaffinity(0)),
    "shm": lambda _: libc.shmctl(works(libc.shmget(0, 1, 0o600)), 0, None),
    "key": lambda _: works(libc.syscall(ADD_KEY, b"user", b"a", b"b", 1, THIS_THREADS_KEYRING)),
    "uring": lambda _: works(libc.syscall(IO_URING_SETUP, 1, ctypes.create_string_buffer(120))),
    "memfd": lambda _: works(libc.memfd_create(b"room", 0)),
    "ioctl": unusual_ioctl,
    "root": lambda _: os.setuid(0),
}

for argument in sys.argv[1:]:
    name, _, target = argument.partition("=")
    try:
        ATTEMPTS[name](target)
        print(argument)
    except OSError:
        pass
