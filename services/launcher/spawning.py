"""Starts a worker in its quarters, behind walls unless Docker has drawn them."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from services.launcher.quarters import Quarters
from shared import confinement
from shared.settings import Settings

WORKER = (sys.executable, "-P", "-m", "services.cognition")
_USUAL_PORTS = {"redis": 6379, "http": 80, "https": 443}


def obstacle(settings: Settings) -> str | None:
    """Why evolved code may not run here."""
    return None if settings.contained else confinement.obstacle()


def spawn(settings: Settings, quarters: Quarters) -> subprocess.Popen[bytes]:
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    path = [quarters.code, *(Path(each).absolute() for each in given)]
    own = {
        "PYTHONPATH": os.pathsep.join(map(str, path)),
        "METABOT_HOME": str(quarters.home.root),
        "METABOT_INSTANCE": settings.instance,
        "TMPDIR": str(quarters.scratch),
    }
    hidden = [settings.home.absolute(), Path(".env").absolute()]

    def wall_in() -> None:
        _pass_no_files()
        confinement.confine(
            writable=[quarters.home.run, quarters.scratch],
            readable=[quarters.folder, *path],
            tcp_ports=[_port(settings.redis_url), _port(settings.egress_url)],
            hidden=hidden,
        )

    is_walled = not (settings.contained or confinement.obstacle())
    process = subprocess.Popen(
        WORKER,
        cwd=quarters.scratch,
        env=os.environ | own,
        stdin=subprocess.DEVNULL,
        process_group=0,
        preexec_fn=wall_in if is_walled else None,
        close_fds=not is_walled,  # `confine` opens one that must stay open
    )
    quarters.house(process.pid)
    return process


def _pass_no_files() -> None:
    """Such as the lock on the home, which the launcher has from `metabot up`."""
    for descriptor in (int(path.name) for path in Path("/proc/self/fd").iterdir()):
        if descriptor > sys.stderr.fileno():
            with suppress(OSError):  # the listing's own
                os.set_inheritable(descriptor, False)


def _port(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or _USUAL_PORTS[parts.scheme]
