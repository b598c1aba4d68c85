"""Landlock: which files, TCP ports and processes are within reach."""

import os
import stat
import struct
from collections.abc import Iterable
from pathlib import Path

from shared.confinement.kernel import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_OLDEST_ABI = 6  # the first that keeps signals in
_PATH_RULE, _PORT_RULE = 1, 2

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICE, _TRUNCATE, _DRIVE_DEVICE = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
_EVERYTHING = (1 << 16) - 1
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _EVERYTHING & ~(_MAKE_DEVICE | _DRIVE_DEVICE)
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_BIND, _CONNECT = 1, 2
_ABSTRACT_SOCKETS, _SIGNALS = 1, 2


def obstacle() -> str | None:
    try:
        abi = call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return "this kernel has Landlock switched off; Docker Compose needs none"
    if abi < _OLDEST_ABI:
        return "this kernel's Landlock is too old; use Linux 6.12 or later, or Docker Compose"
    return None


def restrict(readable: Iterable[Path], writable: Iterable[Path], tcp_ports: Iterable[int]) -> None:
    handled = struct.pack("QQQ", _EVERYTHING, _BIND | _CONNECT, _ABSTRACT_SOCKETS | _SIGNALS)
    ruleset = call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    try:
        for paths, rights in ((readable, _READ), (writable, _WRITE)):
            for path in paths:
                _allow(ruleset, path, rights)
        for port in tcp_ports:
            call("syscall", _ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", _CONNECT, port), 0)
        call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _OF_A_FILE
        call("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
