"""Starts a worker in its quarters, behind walls unless Docker has drawn them."""

import functools
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from services.launcher.quarters import Quarters
from shared import confinement
from shared.settings import Settings
from shared.shell import ROOT

WORKER = (sys.executable, "-P", "-m", "services.cognition")
_USUAL_PORTS = {"redis": 6379, "http": 80, "https": 443}


def obstacle(settings: Settings) -> str | None:
    """Why evolved code may not run here."""
    return None if settings.contained else confinement.obstacle()


def spawn(settings: Settings, quarters: Quarters) -> subprocess.Popen[bytes]:
    path = [quarters.code, *_added_paths(settings)]
    own = {
        "PYTHONPATH": os.pathsep.join(map(str, path)),
        "METABOT_HOME": str(quarters.home.root),
        "METABOT_INSTANCE": settings.instance,
        "TMPDIR": str(quarters.scratch),
    }
    walls = functools.partial(
        confinement.confine,
        writable=[quarters.home.run, quarters.scratch],
        readable=[quarters.folder, ROOT / "shared", ROOT / "services", *path],
        tcp_ports=[_port(settings.redis_url), _port(settings.egress_url)],
    )
    process = subprocess.Popen(
        WORKER,
        cwd=quarters.scratch,
        env=os.environ | own,
        stdin=subprocess.DEVNULL,
        process_group=0,
        preexec_fn=None if settings.contained or obstacle(settings) else walls,
    )
    quarters.house(process.pid)
    return process


def _added_paths(settings: Settings) -> list[Path]:
    """The operator's PYTHONPATH, less the folders that may hold `.env` or the soul."""
    private = [each.resolve() for each in (ROOT, Path.cwd(), settings.home)]
    given = (Path(each).resolve() for each in os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [p for p in given if p.exists() and not any(each.is_relative_to(p) for each in private)]


def _port(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or _USUAL_PORTS[parts.scheme]
