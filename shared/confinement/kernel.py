"""The calls that Python's standard library lacks."""

import ctypes
import os
import struct

SET_PDEATHSIG, SET_DUMPABLE, GET_SECCOMP, SET_SECCOMP, SET_CHILD_SUBREAPER = 1, 4, 21, 22, 36
_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_V3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, value: int = 0, more: bytes | None = None) -> None:
    call("prctl", option, value, more, 0, 0)


def drop_privileges() -> None:
    """Even root keeps no capability, and no program that is run later brings one back."""
    prctl(_SET_NO_NEW_PRIVS, 1)
    call("capset", struct.pack("Ii", _CAPABILITIES_V3, 0), bytes(24))
