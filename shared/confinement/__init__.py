"""Walls that the kernel keeps around model-written code. Only the standard library is imported."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from shared.confinement import kernel, landlock, seccomp, sight


def obstacle() -> str | None:
    """Why `confine` cannot work on this machine."""
    if sys.platform != "linux":
        return "without Docker, confining code takes Linux"
    return seccomp.obstacle() or landlock.obstacle()


def confine(
    *,
    writable: Sequence[Path],
    readable: Sequence[Path] = (),
    tcp_ports: Sequence[int] = (),
    hidden: Sequence[Path] = (),
) -> None:
    """Confines this process and its children for good. Call it before starting a thread.

    It may also read the system, Python and the bot's packages, less `hidden`, METABOT_HOME and
    `.env`. It cannot list the checkout, so a new Python finds the packages by `sight.link_code`.
    """
    if problem := obstacle():
        raise OSError(problem)
    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("a thread that is already running would stay unconfined")
    # A rule for this folder lasts only while the kernel keeps the folder in mind.
    os.set_inheritable(os.open("/proc/self", os.O_PATH), True)
    secrets = [*hidden, *sight.secrets()]
    kernel.drop_privileges()
    landlock.restrict(
        readable=sight.around(secrets, [*sight.common(), *readable]),
        writable=sight.around(secrets, [Path(os.devnull), *writable]),
        tcp_ports=tcp_ports,
    )
    seccomp.restrict(tcp=bool(tcp_ports), shares_uid=True)


def confine_as(uid: int) -> None:
    """For root in a container: a uid that owns nothing stands in for Landlock."""
    if problem := seccomp.obstacle():
        raise OSError(problem)
    os.setgroups([])
    os.setresgid(uid, uid, uid)
    os.setresuid(uid, uid, uid)
    kernel.drop_privileges()
    seccomp.restrict(tcp=False, shares_uid=False)
