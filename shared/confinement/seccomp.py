"""A seccomp filter for what neither Landlock nor a uid covers."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterator

from shared.confinement import kernel
from shared.confinement.syscalls import MACHINES, NEWEST, NUMBERS

_FORBIDDEN = (
    "bind listen "
    "ptrace process_vm_readv process_vm_writev pidfd_getfd ioprio_set "  # other processes
    "add_key request_key keyctl mq_open mq_unlink "  # what would outlast the process
    "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl "
    "inotify_add_watch fanotify_init syslog "  # watching what it may not read
    "io_uring_setup io_uring_enter io_uring_register "  # makes calls that no filter sees
    "unshare setns bpf perf_event_open userfaultfd"
)
# Programs do without these. The first hides its flags, and the others take uncounted room.
_ABSENT = "clone3 memfd_create memfd_secret"
_UNSUPPORTED = "fallocate setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
# Landlock lets these reach any file of the same uid. They succeed and change nothing, since an
# error would break every program that copies a file.
_IGNORED = "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat"
_ONLY_ON_ITSELF = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"

_UNIX, _INET, _INET6, _STREAM, _SEQPACKET, _TYPE_MASK, _TCP = 1, 2, 10, 1, 5, 0xF, 6
_FAST_OPEN = 0x20000000  # connects without asking Landlock
_NEW_NAMESPACES = 0x7E020000
# TCGETS, TCGETS2, TIOCGPGRP, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX. Others could
# type into the owner's terminal, or set a file's flags.
_HARMLESS_IOCTLS = (0x5401, 0x802C542A, 0x540F, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_KILL, _ERRNO, _ALLOW = 0x80000000, 0x00050000, 0x7FFF0000
_NUMBER, _ABI, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_FILTER_MODE = 2

Code = list[bytes]


def obstacle() -> str | None:
    if os.uname().machine not in MACHINES or sys.maxsize < 2**32:
        return "confining code takes a 64-bit Python on x86 or ARM"
    try:
        kernel.prctl(kernel.GET_SECCOMP)
    except OSError:
        return "this kernel has no seccomp"
    return None


def restrict(*, tcp: bool, shares_uid: bool) -> None:
    column, abi = MACHINES[os.uname().machine]
    code = [_op(_LOAD, _ABI), _op(_IF_EQUAL, abi, 1), _op(_RETURN, _KILL)]
    code += [_op(_LOAD, _NUMBER), _op(_IF_ABOVE, NEWEST, 0, 1), *_answer(errno.ENOSYS)]
    for names, checks in _rules(tcp, shares_uid):
        body = [*checks, _op(_RETURN, _ALLOW)]
        for name in names.split():
            if (number := NUMBERS[name][column]) is not None:
                code += [_op(_IF_EQUAL, number, 0, len(body)), *body]
    code.append(_op(_RETURN, _ALLOW))
    buffer = ctypes.create_string_buffer(b"".join(code))
    program = struct.pack("HP", len(code), ctypes.addressof(buffer))
    kernel.prctl(kernel.SET_SECCOMP, _FILTER_MODE, program)


def _rules(tcp: bool, shares_uid: bool) -> Iterator[tuple[str, Code]]:
    yield _FORBIDDEN, _answer(errno.EPERM)
    yield _ABSENT, _answer(errno.ENOSYS)
    yield _UNSUPPORTED, _answer(errno.EOPNOTSUPP)
    if shares_uid:
        yield _IGNORED, _answer(0)
    yield _ONLY_ON_ITSELF, _require(0, 0)
    yield "setpriority", _require(0, os.PRIO_PROCESS) + _require(1, 0)
    yield "clone", _require(0, 0, mask=_NEW_NAMESPACES)
    yield "ioctl", _require(1, *_HARMLESS_IOCTLS, otherwise=errno.ENOTTY)
    # One of a datagram pair could still send to any address.
    yield "socketpair", _require(0, _UNIX) + _require(1, _STREAM, _SEQPACKET, mask=_TYPE_MASK)
    yield "sendto sendmmsg", _require(3, 0, mask=_FAST_OPEN)
    yield "sendmsg", _require(2, 0, mask=_FAST_OPEN)
    only_tcp = _require(0, _INET, _INET6) + _require(1, _STREAM, mask=_TYPE_MASK)
    yield "socket", only_tcp + _require(2, 0, _TCP) if tcp else _answer(errno.EPERM)


def _require(
    argument: int, *values: int, mask: int = 0xFFFFFFFF, otherwise: int = errno.EPERM
) -> Code:
    """Goes on if the argument is one of `values`. The kernel reads only its low half, too."""
    tests = (_op(_IF_EQUAL, value, len(values) - at) for at, value in enumerate(values))
    return [_op(_LOAD, _ARGUMENTS + 8 * argument), _op(_AND, mask), *tests, *_answer(otherwise)]


def _answer(error: int) -> Code:
    return [_op(_RETURN, _ERRNO | error)]


def _op(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)
